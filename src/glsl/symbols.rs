//! Keeps one entry for each distinct name and number, with all that it means at present.

use core::ops::{Index, IndexMut};

use super::hash_index::HashIndex;
use super::spelling::Spelling;
use super::words::{Word, word};
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::lower::interface::{Names, Text};
use crate::lower::types::Name;

/// The default has no text.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Symbol(pub u16);

impl Symbol {
    pub(super) const NONE: Symbol = Symbol(0);

    pub(super) fn name(self) -> Name {
        Name(self.0.into())
    }
}

/// In place of a macro's number: the name may be one that the language defines.
pub(super) const PREDEFINED: u16 = u16::MAX;

/// Its numbers count from 1, and 0 is none.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry<'s> {
    pub text: &'s [u8],
    head: u64,
    /// What the language makes of it.
    pub word: Word,
    pub definition: u16,
    /// Its macro is being expanded.
    pub is_expanding: bool,
    /// The innermost in scope.
    pub declaration: u16,
    /// The last function of this name.
    pub function: u16,
    /// The variable that a `gl_` name has become. No scope ends or hides it.
    pub built_in: u16,
    /// A bit for each storage in which it names a block.
    pub blocks: u8,
}

pub(super) struct Symbols<'s> {
    entries: List<'s, Entry<'s>>,
    index: HashIndex<'s>,
}

impl<'s> Symbols<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        const EXPECTED: usize = 64;
        let mut symbols = Self { entries: scratch.list(EXPECTED)?, index: HashIndex::new(scratch, EXPECTED)? };
        symbols.intern(b"").map(|_| symbols)
    }

    #[inline(never)]
    pub(super) fn intern(&mut self, text: &'s [u8]) -> Result<Symbol> {
        self.intern_spelling(Spelling::new(text))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn intern_spelling(&mut self, spelling: Spelling<'s>) -> Result<Symbol> {
        let (hash, is_it) = (spelling.hash(), |&Entry { text, head, .. }: &Entry| Spelling { text, head } == spelling);
        match self.index.find(hash, |number| self.entries.get(usize::from(number)).is_some_and(is_it))? {
            Some(number) => Ok(Symbol(number)),
            None => self.add(spelling, hash),
        }
    }

    #[inline(never)]
    fn add(&mut self, Spelling { text, head }: Spelling<'s>, hash: u32) -> Result<Symbol> {
        let number = self.index.add(hash, "distinct names and numbers")?;
        let definition =
            if matches!(head.to_le_bytes(), [b'G', b'L', b'_', ..] | [b'_', b'_', ..]) { PREDEFINED } else { 0 };
        self.entries.push(Entry { text, head, word: word(text, hash), definition, ..Entry::default() })?;
        Ok(Symbol(number))
    }

    pub(super) fn entries_mut(&mut self) -> &mut [Entry<'s>] {
        &mut self.entries
    }
}

impl<'s> Index<Symbol> for Symbols<'s> {
    type Output = Entry<'s>;

    #[cfg_attr(not(small), inline(always))]
    fn index(&self, symbol: Symbol) -> &Entry<'s> {
        &self.entries[symbol.0]
    }
}

impl IndexMut<Symbol> for Symbols<'_> {
    #[cfg_attr(not(small), inline(always))]
    fn index_mut(&mut self, symbol: Symbol) -> &mut Self::Output {
        &mut self.entries[symbol.0]
    }
}

impl Names for Symbols<'_> {
    fn text(&self, Name(symbol): Name) -> Text<'_> {
        let source = self.entries[symbol].text;
        Text { source, length: source.len() }
    }
}
