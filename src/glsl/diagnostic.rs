//! Messages for people. An [`Error`] has a fixed cause; a diagnostic adds the place, and the name or types at fault.

use core::fmt::{self, Write};

use super::lexer::{Kind, Lexer, Token};
use super::name_list::{place_among, words_of};
use super::symbols::Symbol;
use super::types::Ty;
use super::unit::Unit;
use crate::error::{Error, ErrorKind, Place};

/// A warning, or the error that refuses a shader. It prints as `FILE:LINE:COLUMN: error: MESSAGE`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Diagnostic<'d> {
    /// `None` for a warning.
    pub kind: Option<ErrorKind>,
    /// The name of the file. It and the line are as `#line` has set them.
    pub file: &'d str,
    /// It counts from 1.
    pub line: u32,
    /// It counts bytes, from 1.
    pub column: u32,
    /// The line, without its end.
    pub text: &'d [u8],
    /// How many bytes of it the token at fault takes.
    pub length: u32,
    /// What is wrong, in printable ASCII.
    pub message: &'d dyn fmt::Display,
}

impl fmt::Display for Diagnostic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file)?;
        write!(f, ":{}:{}: ", self.line, self.column)?;
        f.write_str(if self.kind.is_some() { "error: " } else { "warning: " })?;
        self.message.fmt(f)
    }
}

impl fmt::Debug for Diagnostic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How many of a call's types a message lists.
pub(super) const LISTED_TYPES: usize = 6;

/// What a message names after its cause.
#[derive(Clone, Copy, Default)]
pub(super) enum Subject<'s> {
    #[default]
    Nothing,
    Name(Symbol),
    Text(&'s [u8]),
    /// The name of an input of the next stage.
    Input([u16; 2]),
    Token(Token),
    /// What came in place of the expected, and the mark that was expected if the cause does not say.
    Found(Token, Option<Kind>),
    Type(Ty),
    Member(Ty, Symbol),
    Unary(Kind, Ty),
    Binary(Ty, Kind, Ty),
    /// What was expected, and what came.
    Mismatch(Ty, Ty),
    /// A varying, with its type and that in the next stage.
    Link(Symbol, Ty, Ty),
    /// A name or a type, with the first types of so many arguments.
    Call(Symbol, Ty, [Ty; LISTED_TYPES], u16),
}

/// Where the trouble would be, if the work in hand failed.
#[derive(Clone, Copy, Default)]
pub(super) struct Blame<'s> {
    pub at: u32,
    pub subject: Subject<'s>,
}

struct Message<'m, 's> {
    unit: &'m Unit<'s>,
    error: Error,
    subject: Subject<'s>,
}

impl<'s> Unit<'s> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn focus(&self, at: u32, subject: Subject<'s>) {
        self.blame.set(Blame { at, subject });
    }

    #[cold]
    #[inline(never)]
    pub(super) fn invalid(&self, at: u32, subject: Subject<'s>, cause: &'static str) -> Error {
        self.focus(at, subject);
        Error::invalid(cause)
    }

    #[cold]
    pub(super) fn warn(&mut self, at: u32, subject: Subject<'s>, cause: Error) {
        if self.warns {
            self.tell(Blame { at, subject }, cause, None);
        }
    }

    /// Tells the host of the error that ends the work, and gives that its line.
    #[cold]
    pub(super) fn refuse(&mut self, error: Error) -> Error {
        let mut blame = self.blame.get();
        match error.kind() {
            ErrorKind::NoRoom => return error,
            ErrorKind::Invalid | ErrorKind::Unsupported => {}
            _ => blame.subject = Subject::Nothing,
        }
        let error = error.moved_to(Place::Whole);
        error.at(Place::Line(self.tell(blame, error, Some(error.kind()))))
    }

    /// Gives the line.
    fn tell(&mut self, Blame { at, subject }: Blame<'s>, error: Error, kind: Option<ErrorKind>) -> u32 {
        let place = self.files.locate(at);
        if let Some(host) = self.options.host.filter(|_| !self.options.is_quiet) {
            let text = place.rest.split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or_default();
            let mut token = Lexer::new(text.get(place.column as usize - 1..).unwrap_or_default(), 0);
            let length = if token.next() == Kind::End { 0 } else { token.rest().1 };
            let message = &Message { unit: self, error, subject };
            let (file, line, column) = (place.name, place.line, place.column);
            host.report(&Diagnostic { kind, file, line, column, text, length, message });
        }
        place.line
    }
}

/// Names from a shader stay text.
pub(super) fn write_escaped(f: &mut fmt::Formatter<'_>, text: &[u8]) -> fmt::Result {
    /// A longer name is cut.
    const MOST_BYTES: usize = 200;
    for &byte in text.iter().take(MOST_BYTES) {
        match byte {
            b' '..=b'~' => f.write_char(byte.into())?,
            _ => byte.escape_ascii().try_for_each(|letter| f.write_char(letter.into()))?,
        }
    }
    if text.len() > MOST_BYTES { f.write_str("...") } else { Ok(()) }
}

/// A part of a message.
#[derive(Clone, Copy)]
enum Piece<'p> {
    Words(&'p str),
    Text(&'p [u8]),
    Type(Ty),
}

impl Message<'_, '_> {
    fn write(&self, f: &mut fmt::Formatter<'_>, pieces: &[Piece]) -> fmt::Result {
        pieces.iter().try_for_each(|piece| match *piece {
            Piece::Words(words) => f.write_str(words),
            Piece::Text(text) => write_escaped(f, text),
            Piece::Type(ty) => self.unit.types.write_name(f, ty, &self.unit.symbols),
        })
    }

    fn write_token(&self, f: &mut fmt::Formatter<'_>, token: Token) -> fmt::Result {
        match token.kind {
            Kind::End => f.write_str("the end of the text"),
            Kind::Newline => f.write_str("the end of the line"),
            _ => self.write(f, &[Piece::Words("`"), Piece::Text(self.unit.spelling(token)), Piece::Words("`")]),
        }
    }
}

impl fmt::Display for Message<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f).and_then(|()| self.write_subject(f))?;
        // A cause that speaks of versions means little without the one in force.
        let mut words = words_of(self.error.cause().as_bytes());
        if self.unit.assumes_version
            && words.any(|word| place_among(word, b"version GLSL before `#version`,").is_some())
        {
            write!(f, "; with no `#version`, the text is read as {}", u32::from(self.unit.dialect.version))?;
        }
        Ok(())
    }
}

impl Message<'_, '_> {
    fn write_subject(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Piece::{Text, Type, Words};
        let (open, close, named) = (Words(": `"), Words("`"), |name: Symbol| Text(self.unit.symbols[name].text));
        match self.subject {
            Subject::Nothing | Subject::Name(Symbol::NONE) => Ok(()),
            Subject::Name(name) => self.write(f, &[open, named(name), close]),
            Subject::Text(text) => self.write(f, &[open, Text(text), close]),
            Subject::Input(name) => {
                self.write(f, &[open, Text(self.unit.options.next_inputs.map_or(&[], |next| next.text(name))), close])
            }
            Subject::Token(token) => f.write_str(": ").and_then(|()| self.write_token(f, token)),
            Subject::Found(token, expected) => {
                if let Some(mark) = expected {
                    let end = if mark == Kind::Semicolon { Words("` after this") } else { close };
                    self.write(f, &[Words(" `"), Words(mark.spelling()), end])?;
                }
                f.write_str(", and found ").and_then(|()| self.write_token(f, token))
            }
            Subject::Type(ty) => self.write(f, &[open, Type(ty), close]),
            Subject::Member(ty, name) => self.write(f, &[open, Type(ty), Words("."), named(name), close]),
            Subject::Unary(operator, ty) => self.write(f, &[open, Words(operator.spelling()), Type(ty), close]),
            Subject::Binary(left, operator, right) => self
                .write(f, &[open, Type(left), Words(" "), Words(operator.spelling()), Words(" "), Type(right), close]),
            Subject::Link(name, own, next) => self.write(
                f,
                &[open, Type(own), Words(" "), named(name), Words("` here, and `"), Type(next), Words("` there")],
            ),
            Subject::Mismatch(expected, found) => {
                self.write(f, &[Words(": expected `"), Type(expected), Words("`, and found `"), Type(found), close])
            }
            Subject::Call(name, ty, types, count) => {
                self.write(f, &[open, if ty == Ty::VOID { named(name) } else { Type(ty) }, Words("(")])?;
                for (index, &ty) in types.iter().take(count.into()).enumerate() {
                    self.write(f, &[Words(if index == 0 { "" } else { ", " }), Type(ty)])?;
                }
                f.write_str(if usize::from(count) > LISTED_TYPES { ", ...)`" } else { ")`" })
            }
        }
    }
}
