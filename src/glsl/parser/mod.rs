//! Reads the tokens once, checks them against the rules of the language, and writes the unit's [code](super::code).
//!
//! Nothing recurses: [`statements`] has a stack of the open constructs, and [`expressions`] one of operators and one of
//! operands. The value of a constant expression comes from the emitter, which runs its code at once.

mod accesses;
mod blocks;
mod built_ins;
mod calls;
mod constructors;
mod declarations;
mod expressions;
mod functions;
mod initializers;
mod interface;
mod layouts;
mod operators;
mod qualifiers;
mod resources;
mod scopes;
mod specifiers;
mod statements;

use super::built_ins::variables::{ROWS, is_named};
use super::code::Code;
use super::diagnostic::Subject;
use super::dialect::Feature;
use super::emit::Emitter;
use super::hash_index::HashIndex;
use super::lexer::{Kind, Token};
use super::types::{Member, Sizing, Ty};
use super::unit::Unit;
use super::words::{Keyword, Role, is_known};
use crate::arena::{List, Scratch};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::Stage;

const LACKING: &str = "the name needs another `#version`, an extension or another stage";

/// The fields that are used most come first, where a microcontroller reaches them with short instructions.
#[repr(C)]
struct Parser<'p, 's, 'e, 'a> {
    unit: &'p mut Unit<'s>,
    emitter: &'p mut Emitter<'e, 'a>,
    scratch: Scratch<'s>,
    tokens: &'p [Token],
    /// The token in hand, and those after it.
    token: Token,
    rest: &'p [Token],

    operands: List<'s, expressions::Operand>,
    frames: List<'s, expressions::Frame>,
    constructs: List<'s, statements::Construct>,
    /// The lengths of an array specifier, outermost first.
    lengths: List<'s, u32>,
    lists: List<'s, initializers::OpenList>,
    /// Those of the structs or the block that are being read.
    members: List<'s, Member>,
    structs: List<'s, specifiers::OpenStruct>,

    /// The third parts of the open `for`s, which go after their bodies.
    deferred: List<'s, Code>,
    /// Each label of a case, with the place of its switch.
    labels: List<'s, [u32; 2]>,
    label_index: HashIndex<'s>,
    /// The function whose body is being read, and whether it has had a `return`.
    function: u16,
    has_returned: bool,
    scopes: scopes::Scopes<'s>,
    defaults: layouts::Defaults<'s>,
    built_ins: built_ins::Declared<'s>,
}

pub(super) fn run<'s>(
    unit: &mut Unit<'s>,
    tokens: &[Token],
    emitter: &mut Emitter,
    scratch: Scratch<'s>,
) -> Result<()> {
    let dialect = unit.dialect;
    unit.symbols.entries_mut().iter_mut().for_each(|entry| entry.word.settle(&dialect));
    unit.code.reserve(tokens.len() * 5 / 8)?;
    unit.end = tokens.last().map_or(0, |last| last.at);
    let (operands, frames, lengths, lists, members, structs, constructs, deferred, labels) =
        scratch.lists(&[8, 8, 1, 0, 0, 0, 6, 0, 0])?;
    let mut parser = Parser {
        unit,
        emitter,
        scratch,
        tokens,
        token: Token::default(),
        rest: tokens,
        scopes: scopes::Scopes::new(scratch)?,
        operands,
        frames,
        lengths,
        lists,
        members,
        structs,
        constructs,
        deferred,
        labels,
        label_index: HashIndex::new(scratch, 0)?,
        function: 0,
        has_returned: false,
        defaults: layouts::Defaults::new(scratch)?,
        built_ins: built_ins::Declared::new(scratch)?,
    };
    parser.read_all().inspect_err(|error| {
        if error.kind() == ErrorKind::Limit {
            parser.unit.focus(parser.token.at, Subject::Nothing);
        }
    })
}

impl Parser<'_, '_, '_, '_> {
    #[cfg_attr(small, inline(never))]
    fn read_all(&mut self) -> Result<()> {
        self.advance();
        let needs = match self.unit.stage {
            Stage::Geometry if self.unit.dialect.is_es => Feature::Geometry,
            Stage::TessellationControl | Stage::TessellationEvaluation => Feature::Tessellation,
            Stage::Compute => Feature::Compute,
            _ => Feature::Always,
        };
        if !self.has(needs) {
            let stage = Subject::Text(self.unit.stage.name().as_bytes());
            return Err(self.unit.invalid(self.token.at, stage, "this version lacks the stage"));
        }
        while self.token.kind != Kind::End || !self.constructs.is_empty() {
            if !self.constructs.is_empty() {
                self.statement()?;
            } else if !self.eat(Kind::Semicolon) {
                self.declaration()?;
            }
        }
        self.check_outputs()?;
        for array in self.unit.types.composites.iter_mut().filter(|it| it.element != Ty::VOID && it.count == 0) {
            array.count = if array.sizing == Sizing::AtRunTime { 0 } else { array.reach.max(1) };
        }
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    fn has(&self, feature: Feature) -> bool {
        self.unit.dialect.has(feature)
    }

    /// Gives the token that was in hand. The last stays there.
    #[cfg_attr(not(small), inline(always))]
    fn advance(&mut self) -> Token {
        let token = self.token;
        if let [next, rest @ ..] = self.rest {
            (self.token, self.rest) = (*next, rest);
        }
        token
    }

    /// The kind of the token after the one in hand.
    #[cfg_attr(not(small), inline(always))]
    fn peek(&self) -> Kind {
        self.rest.first().map_or(Kind::End, |next| next.kind)
    }

    #[cfg_attr(not(small), inline(always))]
    fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.token.kind == kind;
        if is_there {
            self.advance();
        }
        is_there
    }

    #[cfg_attr(not(small), inline(always))]
    fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    #[cold]
    fn missing(&self, kind: Kind) -> Error {
        // What follows a statement is mostly on another line.
        let last =
            self.tokens.get((self.tokens.len() - self.rest.len()).wrapping_sub(2)).filter(|_| kind == Kind::Semicolon);
        self.unit.invalid(last.unwrap_or(&self.token).at, Subject::Found(self.token, Some(kind)), "expected")
    }

    /// `expected` says what should be in hand.
    #[cold]
    fn unexpected(&self, expected: &'static str) -> Error {
        match self.keyword() {
            Some(Keyword::Reserved) => self.fault_at(self.token, "the word is reserved in this version"),
            None if self.is_lacking(self.token) => self.fault_at(self.token, LACKING),
            _ => self.unit.unexpected(self.token, expected),
        }
    }

    /// Whether `name` is a keyword, a type or a built-in variable, but not here.
    #[cold]
    fn is_lacking(&self, name: Token) -> bool {
        let entry = &self.unit.symbols[name.symbol];
        let is_built_in =
            entry.text.strip_prefix(b"gl_").is_some_and(|text| (0..ROWS.len()).any(|row| is_named(row, text)));
        entry.word.role == Role::Plain
            && entry.declaration == 0
            && entry.built_in == 0
            && (is_built_in || is_known(entry.text))
    }

    /// `cause` says that there is no such name.
    #[cold]
    fn unknown(&self, name: Token, cause: &'static str) -> Error {
        self.fault_at(name, if self.is_lacking(name) { LACKING } else { cause })
    }

    /// An error that names `token`.
    #[cold]
    fn fault_at(&self, token: Token, cause: &'static str) -> Error {
        self.unit.invalid(token.at, Subject::Token(token), cause)
    }

    /// Makes `token` the subject of the checks that follow.
    #[cfg_attr(not(small), inline(always))]
    fn focus(&self, token: Token) {
        self.unit.focus(token.at, Subject::Token(token));
    }

    #[cfg_attr(not(small), inline(always))]
    fn role(&self) -> Role {
        self.unit.symbols[self.token.symbol].word.role
    }

    #[cfg_attr(not(small), inline(always))]
    fn keyword(&self) -> Option<Keyword> {
        if let Role::Keyword(keyword) = self.role() { Some(keyword) } else { None }
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let is_there = self.keyword() == Some(keyword);
        if is_there {
            self.advance();
        }
        is_there
    }

    /// Whether a name is in hand that is no keyword.
    #[cfg_attr(not(small), inline(always))]
    fn is_at_name(&self) -> bool {
        self.token.kind == Kind::Name && !matches!(self.role(), Role::Keyword(_) | Role::Type(_))
    }

    fn expect_name(&mut self) -> Result<Token> {
        if self.is_at_name() { Ok(self.advance()) } else { Err(self.unexpected("expected a name")) }
    }

    /// The place of the next step.
    #[cfg_attr(not(small), inline(always))]
    fn here(&self) -> u32 {
        self.unit.code.len() as u32
    }

    #[cfg_attr(not(small), inline(always))]
    fn emit(&mut self, code: Code) -> Result<()> {
        self.unit.code.push(code)
    }

    /// Makes the mark at `from` skip to the next step.
    fn skip_to_here(&mut self, from: u32) {
        let steps = self.here() - from;
        self.unit.code[from].set_skip(steps as usize);
    }
}
