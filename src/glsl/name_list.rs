//! The names of a table's rows. Joined, each takes two bytes beside its text, where a `&str` takes a pointer and a length.

pub(super) struct NameList {
    pub joined: &'static [u8],
    pub starts: &'static [u16],
}

macro_rules! name_list {
    ($($name:literal),*) => {{
        const NAMES: &[&str] = &[$($name),*];
        const STARTS: [u16; NAMES.len() + 1] = $crate::names::starts(NAMES);
        $crate::glsl::name_list::NameList { joined: concat!($($name),*).as_bytes(), starts: &STARTS }
    }};
}
pub(super) use name_list;

impl NameList {
    pub(super) const fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Past the end it is empty.
    #[cfg_attr(not(small), inline(always))]
    pub(super) const fn get(&self, row: usize) -> &'static [u8] {
        let Some((_, &[start, end, ..])) = self.starts.split_at_checked(row) else { return &[] };
        let Some((up_to_end, _)) = self.joined.split_at_checked(end as usize) else { return &[] };
        if let Some((_, name)) = up_to_end.split_at_checked(start as usize) { name } else { &[] }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn position(&self, name: &[u8]) -> Option<usize> {
        (0..self.len()).find(|&row| self.get(row) == name)
    }

    /// Whether `name` is one of the row's, which have spaces between them.
    pub(super) fn has_among(&self, row: usize, name: &[u8]) -> bool {
        let names = self.get(row);
        names.len() >= name.len() && place_among(name, names).is_some()
    }
}

pub(super) fn words_of(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b' ')
}

/// The place of `word` in a list that has spaces between its words.
pub(super) fn place_among(word: &[u8], list: &[u8]) -> Option<usize> {
    words_of(list).position(|known| known == word)
}

/// An enum for a few words. A `match` on their bytes would take a comparison for each byte, in flash.
macro_rules! word_enum {
    ($name:ident { $($variant:ident $word:literal)* }) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        enum $name { $($variant,)* }

        impl $name {
            fn named(text: &[u8]) -> Option<Self> {
                let place = $crate::glsl::name_list::name_list!($($word),*).position(text)?;
                [$(Self::$variant),*].get(place).copied()
            }
        }
    };
}
pub(super) use word_enum;
