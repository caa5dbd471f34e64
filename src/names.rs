//! Lists of names that take two bytes an entry beside their text, where a `match` takes a pointer and a length.

/// The literal at `index` in a list, or `"?"`.
macro_rules! nth_name {
    ($index:expr; $($name:expr),*) => {{
        const NAMES: &[&str] = &[$($name),*];
        const STARTS: [u16; NAMES.len() + 1] = $crate::names::starts(NAMES);
        $crate::names::cut(concat!($($name),*), &STARTS, $index)
    }};
}
pub(crate) use nth_name;

/// Where each of `names` starts if they are joined, and where the last ends.
pub(crate) const fn starts<const N: usize>(names: &[&str]) -> [u16; N] {
    let (mut starts, mut index) = ([0; N], 0);
    while index < names.len() {
        starts[index + 1] = starts[index] + names[index].len() as u16;
        index += 1;
    }
    starts
}

pub(crate) const fn cut(joined: &'static str, starts: &[u16], index: usize) -> &'static str {
    let Some((_, &[start, end, ..])) = starts.split_at_checked(index) else { return "?" };
    let Some((up_to_end, _)) = joined.split_at_checked(end as usize) else { return "?" };
    if let Some((_, name)) = up_to_end.split_at_checked(start as usize) { name } else { "?" }
}
