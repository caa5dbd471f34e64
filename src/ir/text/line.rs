//! Takes one line apart.

use crate::error::{Error, Result};

/// What is left of a line.
#[derive(Clone, Copy, Default)]
pub(super) struct Line<'t> {
    rest: &'t str,
    pub number: u32,
}

/// The lines that hold more than a comment.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let numbered = text.trim_start_matches('\u{FEFF}').lines().flat_map(|line| line.split('\r')).zip(1..);
    numbered.map(|(rest, number)| Line { rest: rest.trim_start(), number }).filter(|line| !line.is_empty())
}

impl<'t> Line<'t> {
    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(';')
    }

    fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest.trim_start();
        taken
    }

    /// Takes `mark` if it comes next.
    pub(super) fn eat(&mut self, mark: char) -> bool {
        self.rest.starts_with(mark) && !self.take(mark.len_utf8()).is_empty()
    }

    pub(super) fn expect(&mut self, mark: char, complaint: &'static str) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(Error::invalid(complaint)) }
    }

    /// A name, keyword or number. It is empty if none comes next.
    pub(super) fn word(&mut self) -> &'t str {
        self.take(self.rest.find(|c: char| c.is_whitespace() || ",=[]:;\"".contains(c)).unwrap_or(self.rest.len()))
    }

    /// Takes the next word if `meaning` knows it.
    pub(super) fn word_as<T>(&mut self, meaning: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        meaning(ahead.word()).inspect(|_| *self = ahead)
    }

    pub(super) fn eat_word(&mut self, wanted: &str) -> bool {
        self.word_as(|word| (word == wanted).then_some(())).is_some()
    }

    /// Takes the next word if `mark` follows it, and the mark too.
    pub(super) fn word_before(&mut self, mark: char) -> Option<&'t str> {
        let mut ahead = *self;
        let word = ahead.word();
        (!word.is_empty() && ahead.eat(mark)).then(|| *self = ahead).map(|()| word)
    }

    /// The inside of a quoted string, if one comes next, with its escapes still in it.
    pub(super) fn string(&mut self) -> Result<Option<&'t str>> {
        let Some(inside) = self.rest.strip_prefix('"') else { return Ok(None) };
        let (string, _) = inside.split_once('"').ok_or(Error::invalid("a string has no closing quote"))?;
        self.take(string.len() + 2);
        Ok(Some(string))
    }

    /// A decimal or hexadecimal number that fits `T`.
    pub(super) fn number<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let number = integer(self.word()).and_then(|number| T::try_from(number).ok());
        number.ok_or(Error::invalid("a number is missing, or out of range"))
    }

    pub(super) fn finish(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(Error::invalid("the end of the line is not understood")) }
    }
}

pub(super) fn integer(word: &str) -> Option<i128> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => word.parse().ok(),
    }
}
