//! What names mean. A symbol knows its innermost declaration, and each declaration the one that it hides.

use super::Parser;
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::Token;
use crate::glsl::qualifiers::Storage;
use crate::glsl::symbols::Symbol;
use crate::glsl::types::Ty;
use crate::glsl::unit::{numbered, require};

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Variable(u16),
    /// Of a block that has no instance name: the block's variable, and the member's number.
    Member(u16, u16),
    Struct(Ty),
}

#[derive(Clone, Copy, Default)]
struct Declaration {
    symbol: Symbol,
    hidden: u16,
    meaning: Option<Meaning>,
}

/// Where a scope starts among the declarations and the default precisions.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    declarations: u16,
    precisions: u32,
}

pub(super) struct Scopes<'s> {
    declarations: List<'s, Declaration>,
    /// The types that a `precision` statement has named.
    pub precisions: List<'s, Ty>,
    innermost: Scope,
}

impl<'s> Scopes<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        let (declarations, precisions) = scratch.lists(&[24, 2])?;
        Ok(Self { declarations, precisions, innermost: Scope::default() })
    }

    /// Gives the scope around the new one.
    pub(super) fn open(&mut self) -> Scope {
        let new = Scope { declarations: self.declarations.len() as u16, precisions: self.precisions.len() as u32 };
        core::mem::replace(&mut self.innermost, new)
    }
}

pub(super) const TAKEN: &str = "the name is declared already";

impl Parser<'_, '_, '_, '_> {
    pub(super) fn close_scope(&mut self, outer: Scope) {
        let Scope { declarations, precisions } = core::mem::replace(&mut self.scopes.innermost, outer);
        for ended in self.scopes.declarations.tail(declarations.into()) {
            self.unit.symbols[ended.symbol].declaration = ended.hidden;
        }
        self.scopes.declarations.truncate(declarations.into());
        self.scopes.precisions.truncate(precisions as usize);
    }

    pub(super) fn is_global(&self) -> bool {
        self.constructs.is_empty()
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn meaning(&self, name: Symbol) -> Option<Meaning> {
        self.scopes.declarations.get(usize::from(self.unit.symbols[name].declaration).wrapping_sub(1))?.meaning
    }

    /// The same, if the innermost scope gives it.
    pub(super) fn meaning_here(&self, name: Symbol) -> Option<Meaning> {
        let is_here = self.unit.symbols[name].declaration > self.scopes.innermost.declarations;
        self.meaning(name).filter(|&meaning| is_here && !self.is_outside_body(meaning))
    }

    /// In ES 1.00 a function's body is a scope inside that of its parameters.
    fn is_outside_body(&self, meaning: Meaning) -> bool {
        self.unit.dialect.version == 100
            && matches!(meaning, Meaning::Variable(id) if self.unit.variables[id].storage == Storage::Parameter)
    }

    /// Any name that a shader brings in.
    pub(super) fn check_new_name(&self, name: Token) -> Result<()> {
        self.focus(name);
        require(!self.unit.symbols[name.symbol].text.starts_with(b"gl_"), "names that start with `gl_` are reserved")
    }

    pub(super) fn declare(&mut self, name: Token, meaning: Meaning) -> Result<()> {
        self.check_new_name(name)?;
        let entry = &self.unit.symbols[name.symbol];
        // In 1.10 functions have names of their own.
        let is_function =
            entry.function != 0 && (self.has(Feature::Invariant) || matches!(meaning, Meaning::Struct(_)));
        let is_here = entry.declaration > self.scopes.innermost.declarations;
        let is_taken = (is_here && (self.meaning_here(name.symbol).is_some() || self.is_outside_body(meaning)))
            || (self.is_global() && (is_function || entry.blocks != 0));
        require(!is_taken, TAKEN)?;
        let number = numbered(self.scopes.declarations.len(), "names in scope")?;
        let hidden = core::mem::replace(&mut self.unit.symbols[name.symbol].declaration, number + 1);
        self.scopes.declarations.push(Declaration { symbol: name.symbol, hidden, meaning: Some(meaning) })
    }
}
