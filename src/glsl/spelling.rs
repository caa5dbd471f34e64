//! The text of a name or a number. Most are no longer than their *head*, so hashing and comparing them takes no loop.

#[derive(Clone, Copy, Default)]
pub(super) struct Spelling<'s> {
    pub text: &'s [u8],
    /// Its first bytes, and then zeros.
    pub head: u64,
}

const HEAD_BYTES: usize = size_of::<u64>();

impl<'s> Spelling<'s> {
    pub(super) const fn new(text: &'s [u8]) -> Self {
        let (mut head, mut index) = (0, 0);
        while index < text.len() && index < HEAD_BYTES {
            (head, index) = (head | (text[index] as u64) << (8 * index), index + 1);
        }
        Self { text, head }
    }

    /// The same for the first `length` bytes of `source`. What follows them lets the head be read at once.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn at_start_of(source: &'s [u8], length: usize) -> Self {
        let text = source.get(..length).unwrap_or_default();
        match source.first_chunk().filter(|_| !cfg!(small)) {
            Some(&first) => {
                let spare_bits = 8 * HEAD_BYTES.saturating_sub(length) as u32;
                Self { text, head: u64::from_le_bytes(first) & u64::MAX.unbounded_shr(spare_bits) }
            }
            None => Self::new(text),
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) const fn hash(self) -> u32 {
        const fn mix(hash: u64, bytes: u64) -> u64 {
            (hash.rotate_left(29) ^ bytes).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        }
        let (mut hash, mut unread) = (mix(self.text.len() as u64, self.head), self.text);
        // From the end, until only the head is left.
        while let Some((before @ [_, ..], last)) = unread.split_last_chunk() {
            (hash, unread) = (mix(hash, u64::from_le_bytes(*last)), before);
        }
        (hash >> u32::BITS) as u32
    }
}

impl PartialEq for Spelling<'_> {
    #[cfg_attr(not(small), inline(always))]
    fn eq(&self, other: &Self) -> bool {
        self.head == other.head
            && self.text.len() == other.text.len()
            && (self.text.len() <= HEAD_BYTES || self.text == other.text)
    }
}

pub(super) const fn hash_bytes(bytes: &[u8]) -> u32 {
    Spelling::new(bytes).hash()
}
