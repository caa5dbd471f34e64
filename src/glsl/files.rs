//! The texts that make a shader, and the way back from a token to its file, line and column.
//!
//! Each inclusion of a file takes the next run of *positions*, one for each byte, so a token's place is one number. Lines
//! are counted only when someone asks.

use super::File;
use crate::arena::{List, Scratch};
use crate::bounded::copy_items;
use crate::error::{Error, Result};

const MAX_BYTES: u32 = 64 << 20;
const MAX_FILES: u32 = 4096;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Copy, Default)]
pub(super) struct Inclusion<'s> {
    pub name: &'s str,
    /// As it was saved, and with its line continuations joined. Positions count the second.
    saved: &'s [u8],
    pub text: &'s [u8],
    pub start: u32,
    /// How far lines have been counted. Most questions move it forward.
    cursor: Cursor,
    /// One more than the index of its last `#line`, or 0.
    renumbering: u32,
    pub is_once: bool,
}

#[derive(Clone, Copy, Default)]
struct Cursor {
    in_text: u32,
    in_saved: u32,
    lines_before: u32,
    line_start: u32,
}

/// What a `#line` says of all that follows it in its file.
#[derive(Clone, Copy, Default)]
struct Renumbering<'s> {
    from: u32,
    added_lines: u32,
    name: &'s str,
    number: u32,
    earlier: u32,
}

pub(super) struct Location<'s> {
    pub name: &'s str,
    /// What `__FILE__` gives.
    pub number: u32,
    /// Both count from 1, the column in bytes.
    pub line: u32,
    pub column: u32,
    /// The saved text from the start of the line on.
    pub rest: &'s [u8],
}

pub(super) struct Files<'s> {
    pub all: List<'s, Inclusion<'s>>,
    renumberings: List<'s, Renumbering<'s>>,
    end: u32,
    scratch: Scratch<'s>,
}

/// The length of the line break that `text` starts with, or 0.
fn line_break(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

/// The same for a line continuation.
fn continuation(text: &[u8]) -> usize {
    match text {
        [b'\\', rest @ ..] if line_break(rest) != 0 => 1 + line_break(rest),
        _ => 0,
    }
}

/// `first` and the `others`, end to end.
pub(super) fn joined<'s>(scratch: Scratch<'s>, first: &[u8], others: &[&[u8]]) -> Result<&'s [u8]> {
    let length = others.iter().fold(first.len(), |all, piece| all.saturating_add(piece.len()));
    if length > MAX_BYTES as usize {
        return Err(TOO_LONG);
    }
    let mut whole = scratch.table(length, 0)?;
    let mut rest = &mut *whole;
    for piece in [first].iter().chain(others) {
        copy_items(rest.split_off_mut(..piece.len()).unwrap_or_default(), piece);
    }
    Ok(whole.into_slice())
}

const TOO_LONG: Error = Error::limit(MAX_BYTES, "bytes of text, with every inclusion");

impl<'s> Files<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        let (all, renumberings) = scratch.lists(&[1, 0])?;
        Ok(Self { all, renumberings, end: 0, scratch })
    }

    /// Gives the number of the new inclusion.
    pub(super) fn add(&mut self, File { name, text }: File<'s>) -> Result<u16> {
        // A C array may come with its terminator.
        let text = text.strip_suffix(b"\0").unwrap_or(text);
        let saved = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        if self.all.len() == MAX_FILES as usize {
            return Err(Error::limit(MAX_FILES, "inclusions and definitions by the caller"));
        } else if saved.len() > MAX_BYTES.saturating_sub(self.end) as usize {
            return Err(TOO_LONG);
        }
        // With no early exit, it is vectorised.
        let has_backslash = saved.iter().fold(false, |has, &byte| has | (byte == b'\\'));
        let text = if has_backslash { self.join_lines(saved)? } else { saved };
        self.all.push(Inclusion { name, saved, text, start: self.end, ..Inclusion::default() })?;
        // The end of the file has a position too.
        self.end += text.len() as u32 + 1;
        Ok(self.all.len() as u16 - 1)
    }

    fn join_lines(&self, mut rest: &[u8]) -> Result<&'s [u8]> {
        let (mut text, mut length) = (self.scratch.table(rest.len(), 0)?, 0usize);
        while let [first, ..] = rest {
            let skipped = continuation(rest);
            text[length] = *first;
            length += usize::from(skipped == 0);
            rest = rest.get(skipped.max(1)..).unwrap_or_default();
        }
        Ok(text.into_slice().get(..length).unwrap_or_default())
    }

    fn holding(&self, position: u32) -> usize {
        self.all.partition_point(|file| file.start <= position).saturating_sub(1)
    }

    /// Makes the line after the one that holds `position` line `next_line`.
    pub(super) fn renumber(
        &mut self,
        position: u32,
        next_line: u32,
        name: Option<&'s str>,
        number: Option<u32>,
    ) -> Result<()> {
        let (old, index) = (self.locate(position), self.holding(position));
        let file = &mut self.all[index];
        self.renumberings.push(Renumbering {
            from: position + 1,
            added_lines: next_line.wrapping_sub(file.cursor.lines_before + 2),
            name: name.unwrap_or(old.name),
            number: number.unwrap_or(old.number),
            earlier: file.renumbering,
        })?;
        file.renumbering = self.renumberings.len() as u32;
        Ok(())
    }

    pub(super) fn locate(&mut self, position: u32) -> Location<'s> {
        let (index, mut absent) = (self.holding(position), Inclusion::default());
        let file = self.all.get_mut(index).unwrap_or(&mut absent);
        file.move_cursor(position.saturating_sub(file.start));
        let (mut link, mut renumbering) = (file.renumbering, Renumbering { name: file.name, ..Renumbering::default() });
        while let Some(&candidate) = self.renumberings.get((link as usize).wrapping_sub(1)) {
            (link, renumbering) =
                if candidate.from <= position { (0, candidate) } else { (candidate.earlier, renumbering) };
        }
        let Cursor { in_saved, lines_before, line_start, .. } = file.cursor;
        Location {
            name: renumbering.name,
            number: renumbering.number,
            line: renumbering.added_lines.wrapping_add(lines_before + 1),
            column: in_saved - line_start + 1,
            rest: file.saved.get(line_start as usize..).unwrap_or_default(),
        }
    }
}

impl Inclusion<'_> {
    fn move_cursor(&mut self, offset: u32) {
        let mut at = if self.cursor.in_text <= offset { self.cursor } else { Cursor::default() };
        while let Some(rest @ [_, ..]) = self.saved.get(at.in_saved as usize..) {
            let skipped = continuation(rest) as u32;
            if skipped == 0 && at.in_text == offset {
                break;
            }
            at.in_saved += skipped.max(1);
            at.in_text += u32::from(skipped == 0);
            // Of CR LF, the second counts.
            if skipped != 0 || line_break(rest) == 1 {
                (at.lines_before, at.line_start) = (at.lines_before + 1, at.in_saved);
            }
        }
        self.cursor = at;
    }
}
