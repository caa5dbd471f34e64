//! All that is known of one shader: what the preprocessor and the parser write, and the emitter reads.

use core::cell::Cell;

use bitflags::bitflags;

use super::Options;
use super::built_ins::variables::{Becomes, ROWS, Row};
use super::code::Code;
use super::diagnostic::{Blame, Subject};
use super::dialect::Dialect;
use super::files::Files;
use super::lexer::Token;
use super::qualifiers::{Layout, LayoutId, Storage};
use super::symbols::{Symbol, Symbols};
use super::types::{Ty, Types};
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Stage, VariableFlags};

/// The buffers of transform feedback.
pub(super) const XFB_BUFFERS: usize = 4;

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Marks: u8 {
        /// The code names it.
        const USED = 1 << 0;
        const WRITTEN = 1 << 1;
        const READ_ONLY = 1 << 2;
        /// A run-time index needs it to be memory.
        const INDEXED = 1 << 3;
        /// It is a built-in that the shader has declared again.
        const REDECLARED = 1 << 4;
        /// Its outermost array has an element for each vertex.
        const PER_VERTEX = 1 << 5;
        /// An array or a struct in it is assigned to or from another variable. A loop can do that only in memory.
        const COPIED = 1 << 6;
    }
}

/// A block is one variable. Each member of `gl_in` and `gl_out` is an array of its own.
#[derive(Clone, Copy, Default)]
pub(super) struct Variable {
    /// A block's instance may have none.
    pub name: Symbol,
    pub ty: Ty,
    pub storage: Storage,
    pub marks: Marks,
    /// Its row, if it is a built-in.
    pub row: Option<u8>,
    pub layout: LayoutId,
    pub flags: VariableFlags,
    pub at: u32,
    /// The emitter's number for a constant's value, or for a uniform's first one.
    pub value: Option<u32>,
}

impl Variable {
    pub(super) fn built_in(&self) -> Option<&'static Row> {
        ROWS.get(usize::from(self.row?))
    }

    pub(super) fn becomes(&self) -> Option<Becomes> {
        self.built_in().map(|row| row.becomes)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Parameter {
    pub name: Symbol,
    pub ty: Ty,
    pub goes_in: bool,
    pub comes_out: bool,
    pub is_const: bool,
    /// 0 if it is not given.
    pub precision: u8,
    pub flags: VariableFlags,
    pub at: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Function {
    pub name: Symbol,
    pub result: Ty,
    pub precision: u8,
    /// One more than the number of the overload before it, or 0.
    pub earlier: u16,
    pub parameters: [u32; 2],
    /// Its parameters come first. Built-ins lie among them, wherever they are first named.
    pub variables: [u16; 2],
    /// From its first step to its `EndFunction`. Both are 0 until it has a body.
    pub code: [u32; 2],
    pub at: u32,
}

/// Its fields are in the order of their use, as the parser's are.
#[repr(C)]
pub(super) struct Unit<'s> {
    pub stage: Stage,
    /// The dialect is the default one, as no `#version` has come.
    pub assumes_version: bool,
    pub options: &'s Options<'s>,
    pub blame: Cell<Blame<'s>>,
    pub dialect: Dialect,
    pub code: List<'s, Code>,
    pub variables: List<'s, Variable>,
    pub types: Types<'s>,
    pub symbols: Symbols<'s>,
    pub files: Files<'s>,
    pub layouts: List<'s, Layout>,
    pub functions: List<'s, Function>,
    pub parameters: List<'s, Parameter>,
    /// The layout qualifiers of the whole shader.
    pub layout: Layout,
    /// Those that are given, or 0.
    pub xfb_strides: [u32; XFB_BUFFERS],
    pub is_all_invariant: bool,
    /// Something is `precise`.
    pub has_precise: bool,
    /// The code asks whether a float is a NaN or an infinity.
    pub tests_floats: bool,
    /// False when the text is read a second time.
    pub warns: bool,
    pub main: Option<u16>,
    /// The position of the last token.
    pub end: u32,
}

impl<'s> Unit<'s> {
    pub(super) fn new(options: &'s Options<'s>, stage: Stage, scratch: Scratch<'s>) -> Result<Self> {
        let (variables, mut layouts, functions, parameters, code): (_, List<_>, _, _, _) =
            scratch.lists(&[24, 4, 2, 4, 0])?;
        layouts.push(Layout::default())?;
        Ok(Self {
            options,
            stage,
            files: Files::new(scratch)?,
            symbols: Symbols::new(scratch)?,
            dialect: Dialect::default(),
            assumes_version: false,
            blame: Cell::default(),
            types: Types::new(scratch)?,
            variables,
            layouts,
            functions,
            parameters,
            code,
            layout: Layout::default(),
            xfb_strides: [0; _],
            is_all_invariant: false,
            has_precise: false,
            tests_floats: false,
            warns: true,
            main: None,
            end: 0,
        })
    }

    pub(super) fn spelling(&self, token: Token) -> &'s [u8] {
        if token.kind.has_text() { self.symbols[token.symbol].text } else { token.kind.spelling().as_bytes() }
    }

    /// `expected` says what should have come in place of `token`.
    #[cold]
    pub(super) fn unexpected(&self, token: Token, expected: &'static str) -> Error {
        self.invalid(token.at, Subject::Found(token, None), expected)
    }

    pub(super) fn layout(&self, LayoutId(id): LayoutId) -> &Layout {
        &self.layouts[id]
    }

    pub(super) fn add_layout(&mut self, layout: &Layout) -> Result<LayoutId> {
        if layout.is_empty() {
            return Ok(LayoutId::default());
        }
        let id = numbered(self.layouts.len(), "layout qualifiers")?;
        self.layouts.push(*layout).map(|()| LayoutId(id))
    }

    pub(super) fn add_variable(&mut self, variable: Variable) -> Result<u16> {
        let id = numbered(self.variables.len(), "variables")?;
        self.variables.push(variable).map(|()| id)
    }

    pub(super) fn parameters_of(&self, function: &Function) -> &[Parameter] {
        self.parameters.get(function.parameters[0] as usize..function.parameters[1] as usize).unwrap_or_default()
    }
}

/// The number of the next item of a list that has `count`. One more than it fits too.
#[cfg_attr(not(small), inline(always))]
pub(super) fn numbered(count: usize, things: &'static str) -> Result<u16> {
    if count < usize::from(u16::MAX) { Ok(count as u16) } else { Err(Error::limit(u16::MAX.into(), things)) }
}

/// A rule of the language. The [focus](Unit::focus) says where it is broken.
#[cfg_attr(not(small), inline(always))]
pub(super) fn require(holds: bool, broken: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(broken)) }
}
