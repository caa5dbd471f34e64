//! Turns text into the tokens that the parser reads.
//!
//! This file walks the texts, and sends each line to [`directives`] or its tokens to [`macros`].

mod condition;
mod directives;
mod macros;

use super::File;
use super::diagnostic::Subject;
use super::dialect::Dialect;
use super::files::joined;
use super::lexer::{Kind, Lexer, Token};
use super::symbols::Symbol;
use super::unit::Unit;
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};

const MAX_INCLUDE_DEPTH: u32 = 64;
/// Most text has more bytes for each token.
const BYTES_PER_TOKEN: usize = 4;

/// A file that is waiting for one that it includes.
#[derive(Clone, Copy, Default)]
struct Includer<'s> {
    file: u16,
    rest: &'s [u8],
    at: u32,
    outer_groups: u32,
}

#[repr(C)]
struct Preprocessor<'p, 's> {
    unit: &'p mut Unit<'s>,
    scratch: Scratch<'s>,
    lexer: Lexer<'s>,
    file: u16,
    includers: List<'s, Includer<'s>>,
    /// The open `#if`s, and how many of them are other files'.
    groups: List<'s, directives::Group>,
    outer_groups: u32,
    is_skipping: bool,
    /// A directive has come, so `#version` no longer can.
    has_begun: bool,
    /// Each extension that is enabled.
    extensions: List<'s, Symbol>,
    macros: macros::Macros<'s>,
    stacks: condition::Stacks<'s>,
    /// The result. Its end also holds the arguments of macros, and the line of a directive.
    out: List<'s, Token>,
}

/// Gives the tokens, of which the last is `End`, and leaves the dialect in `unit`.
pub(super) fn run<'s>(unit: &mut Unit<'s>, input: &'s [u8], scratch: Scratch<'s>) -> Result<List<'s, Token>> {
    let options = unit.options;

    let text = if options.more_strings.is_empty() { input } else { joined(scratch, input, options.more_strings)? };
    let file = unit.files.add(File { name: options.name, text })?;
    if matches!(text, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
        return Err(Error::invalid("the text is UTF-16: save it as UTF-8"));
    }
    let version = options.default_version;
    // Text that has no `#version` keeps the fixed function, as it does in Mesa.
    let profile: &[u8] = match version {
        300..=320 => b"es",
        150.. => b"compatibility",
        _ => b"",
    };
    unit.dialect =
        Dialect::new(version, profile).or(Err(Error::invalid("the caller's default version does not exist")))?;
    unit.assumes_version = true;
    let (includers, groups, extensions) = scratch.lists(&[0, 2, 0])?;
    let mut preprocessor = Preprocessor {
        unit,
        scratch,
        lexer: Lexer::new(b"", 0),
        file,
        includers,
        groups,
        outer_groups: 0,
        is_skipping: false,
        has_begun: false,
        extensions,
        macros: macros::Macros::new(scratch)?,
        stacks: condition::Stacks::new(scratch)?,
        out: scratch.list((text.len() / BYTES_PER_TOKEN).min(macros::MAX_TOKENS as usize) + 8)?,
    };
    for definition in options.defines {
        let number = preprocessor.unit.files.add(File { name: "<definition>", text: definition.as_bytes() })?;
        preprocessor.open(number);
        preprocessor.define(true)?;
    }
    preprocessor.open(file);
    preprocessor.read_lines().map(|()| preprocessor.out)
}

impl<'s> Preprocessor<'_, 's> {
    fn open(&mut self, file: u16) {
        let inclusion = &self.unit.files.all[file];
        (self.file, self.lexer) = (file, Lexer::new(inclusion.text, inclusion.start));
    }

    fn read_lines(&mut self) -> Result<()> {
        loop {
            match self.lexer.next() {
                Kind::Hash => {
                    self.unit.focus(self.lexer.at(), Subject::Nothing);
                    self.directive()?;
                }
                Kind::End if !self.end_file()? => return Ok(()),
                Kind::End => {}
                kind if self.is_skipping => self.skip_line(kind)?,
                kind => self.take_line(kind).inspect_err(|error| self.place(*error))?,
            }
        }
    }

    /// Takes a line from the token `kind` on. Most tokens go straight to the output.
    #[inline(never)]
    fn take_line(&mut self, mut kind: Kind) -> Result<()> {
        loop {
            let (mut token, mut is_plain) =
                (Token { kind, at: self.lexer.at(), ..Token::default() }, kind.is_punctuation());
            if kind.has_text() {
                token.symbol = self.unit.symbols.intern_spelling(self.lexer.spelling())?;
                is_plain = self.unit.symbols[token.symbol].definition == 0;
            } else if matches!(kind, Kind::Newline | Kind::End) {
                return Ok(());
            }
            if is_plain && self.macros.is_idle() && !self.out.is_full() {
                self.out.push(token)
            } else {
                self.scan(token)
            }?;
            kind = self.lexer.next();
        }
    }

    /// A limit is met wherever the lexer is.
    #[cold]
    fn place(&self, error: Error) {
        if error.kind() == crate::ErrorKind::Limit {
            self.unit.focus(self.lexer.at(), Subject::Nothing);
        }
    }

    /// Passes over a line from the token `kind` on.
    fn skip_line(&mut self, mut kind: Kind) -> Result<()> {
        while !matches!(kind, Kind::Newline | Kind::End) {
            if kind == Kind::OpenComment {
                return Err(self.open_comment());
            }
            kind = self.lexer.skim();
        }
        Ok(())
    }

    fn open_comment(&self) -> Error {
        self.unit.invalid(self.lexer.at(), Subject::Nothing, "the comment has no end")
    }

    /// Goes on in `file`. The line of the `#include` has been read.
    fn include(&mut self, file: File<'s>) -> Result<()> {
        if self.unit.files.all.iter().any(|earlier| earlier.is_once && earlier.name == file.name) {
            return Ok(());
        } else if self.includers.len() == MAX_INCLUDE_DEPTH as usize {
            return Err(Error::limit(MAX_INCLUDE_DEPTH, "nested inclusions"));
        }
        let (rest, at) = self.lexer.rest();
        self.includers.push(Includer { file: self.file, rest, at, outer_groups: self.outer_groups })?;
        self.outer_groups = self.groups.len() as u32;
        self.unit.files.add(file).map(|number| self.open(number))
    }

    /// Says whether there is a file to go back to.
    fn end_file(&mut self) -> Result<bool> {
        if let Some(group) = self.groups.tail(self.outer_groups as usize).last() {
            return Err(self.unit.invalid(group.at, Subject::Nothing, "this `#if` has no `#endif`"));
        } else if let Some(Includer { file, rest, at, outer_groups }) = self.includers.pop() {
            (self.file, self.outer_groups, self.lexer) = (file, outer_groups, Lexer::new(rest, at));
            return Ok(true);
        }
        self.end_scan()?;
        // What is missing at the end is missing after the last token, and not after the blank lines.
        let at = self.out.last().map_or(0, |last| last.at);
        self.out.push(Token { at, ..Token::default() }).map(|()| false)
    }
}
