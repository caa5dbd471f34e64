//! Reads the qualifiers before a type.

use super::Parser;
use crate::error::{Error, Result};
use crate::glsl::dialect::Feature;
use crate::glsl::qualifiers::{AUXILIARY, INTERPOLATION, Layout, Storage};
use crate::glsl::unit::require;
use crate::glsl::words::Keyword;
use crate::ir::{Stage, VariableFlags};

#[derive(Default)]
pub(super) struct Qualifiers {
    /// A bit for each keyword.
    words: u32,
    /// From `In` to `Shared`.
    pub storage: Option<Keyword>,
    pub flags: VariableFlags,
    /// From 1 for `lowp`, or 0.
    pub precision: u8,
    pub layout: Layout,
}

const fn bits(mut keywords: &[Keyword]) -> u32 {
    let mut all = 0;
    while let [first, rest @ ..] = keywords {
        (all, keywords) = (all | 1 << *first as u32, rest);
    }
    all
}

pub(super) const PRECISIONS: u32 = bits(&[Keyword::Low, Keyword::Medium, Keyword::High]);
pub(super) const INTERPOLATIONS: u32 = bits(&[Keyword::Flat, Keyword::Smooth, Keyword::NoPerspective]);
const ACCESS: u32 =
    bits(&[Keyword::Coherent, Keyword::Volatile, Keyword::Restrict, Keyword::ReadOnly, Keyword::WriteOnly]);
pub(super) const OF_LOCALS: u32 = PRECISIONS | bits(&[Keyword::Const, Keyword::Precise, Keyword::NonUniform]);
pub(super) const OF_PARAMETERS: u32 = OF_LOCALS | ACCESS | bits(&[Keyword::In, Keyword::Out, Keyword::InOut]);
pub(super) const OF_RESULTS: u32 = OF_LOCALS & !bits(&[Keyword::Const]);
pub(super) const OF_NAMES: u32 = bits(&[Keyword::Invariant, Keyword::Precise]);
pub(super) const OF_DEFAULTS: u32 =
    bits(&[Keyword::Layout, Keyword::In, Keyword::Out, Keyword::Uniform, Keyword::Buffer]);

impl Qualifiers {
    pub(super) fn has(&self, keyword: Keyword) -> bool {
        self.has_any(bits(&[keyword]))
    }

    pub(super) fn has_any(&self, words: u32) -> bool {
        self.words & words != 0
    }

    pub(super) fn are_among(&self, words: u32) -> bool {
        !self.has_any(!words)
    }

    /// Whether they say how a varying is interpolated.
    pub(super) fn interpolate(&self) -> bool {
        self.has_any(INTERPOLATIONS) || self.flags.intersects(INTERPOLATION | AUXILIARY)
    }
}

/// Its place in the order that qualifiers had to have before 4.20, and its flag.
fn describe(keyword: Keyword) -> (u8, VariableFlags) {
    use {Keyword::*, VariableFlags as Flags};
    match keyword {
        Precise => (1, Flags::empty()),
        Invariant => (2, Flags::INVARIANT),
        Flat => (3, Flags::FLAT),
        Smooth => (3, Flags::empty()),
        NoPerspective => (3, Flags::NO_PERSPECTIVE),
        Centroid => (5, Flags::CENTROID),
        Sample => (5, Flags::SAMPLE),
        Patch => (5, Flags::PATCH),
        Const => (6, Flags::empty()),
        Low | Medium | High => (8, Flags::empty()),
        Coherent => (0, Flags::COHERENT),
        Volatile => (0, Flags::VOLATILE | Flags::COHERENT),
        Restrict => (0, Flags::RESTRICT),
        ReadOnly => (0, Flags::NON_WRITABLE),
        WriteOnly => (0, Flags::NON_READABLE),
        Layout | NonUniform => (0, Flags::empty()),
        _ => (STORAGE_RANK, Flags::empty()),
    }
}

const LAYOUT_RANK: u8 = 4;
const STORAGE_RANK: u8 = 7;

impl Parser<'_, '_, '_, '_> {
    /// `to` starts empty.
    pub(super) fn qualifiers(&mut self, to: &mut Qualifiers) -> Result<()> {
        let (mut reached, is_free) = (0, self.has(Feature::AnyOrder));
        while let Some(keyword) = self.keyword().filter(|keyword| keyword.is_qualifier()) {
            self.focus(self.token);
            self.advance();
            let (rank, flag) = describe(keyword);
            let is_in_order =
                if keyword == Keyword::Layout { reached < LAYOUT_RANK } else { rank == 0 || rank >= reached };
            require(
                is_in_order || is_free,
                "before 4.20, qualifiers have an order: invariant, flat, layout, centroid, in, highp",
            )?;
            reached = reached.max(rank);
            let is_varying_out = keyword == Keyword::Out && to.has(Keyword::Varying) && self.has(Feature::Shader4);
            let clashes = match rank {
                3 => to.has_any(INTERPOLATIONS),
                5 => to.flags.intersects(AUXILIARY),
                STORAGE_RANK => to.storage.is_some() && !is_varying_out,
                8 => to.has_any(PRECISIONS),
                _ => to.has(keyword) && !(rank == 0 && is_free),
            };
            require(!clashes, "there is such a qualifier already")?;
            to.words |= bits(&[keyword]);
            to.flags |= flag;
            match keyword {
                Keyword::Subroutine => return Err(Error::unsupported("the feature")),
                Keyword::Layout => self.layout(&mut to.layout)?,
                Keyword::Precise => self.unit.has_precise = true,
                Keyword::Low | Keyword::Medium | Keyword::High => to.precision = keyword as u8 - Keyword::Low as u8 + 1,
                _ if rank == STORAGE_RANK => to.storage = Some(keyword),
                _ => {}
            }
        }
        Ok(())
    }

    /// That of a variable or a block at global scope.
    pub(super) fn storage(&self, qualifiers: &Qualifiers) -> Result<Storage> {
        let stage = self.unit.stage;
        require(qualifiers.storage.is_none() || !qualifiers.has(Keyword::Const), "a constant has no other storage")?;
        Ok(match qualifiers.storage {
            None if qualifiers.has(Keyword::Const) => Storage::Constant,
            None => Storage::Global,
            Some(Keyword::Uniform) => Storage::Uniform,
            Some(Keyword::Buffer) => Storage::Buffer,
            Some(Keyword::Shared) => require(stage == Stage::Compute, "only a compute shader has shared variables")
                .map(|()| Storage::Shared)?,
            Some(Keyword::Attribute) => {
                require(stage == Stage::Vertex, "only a vertex shader has attributes").map(|()| Storage::In)?
            }
            Some(Keyword::Varying) if stage == Stage::Vertex => Storage::Out,
            Some(Keyword::Varying) => {
                require(stage == Stage::Fragment, "only vertex and fragment shaders have `varying`")
                    .map(|()| Storage::In)?
            }
            Some(Keyword::InOut) => return Err(Error::invalid("only a parameter can be `inout`")),
            Some(keyword) => {
                require(
                    self.has(Feature::InOut) || qualifiers.has(Keyword::Varying),
                    "global `in` and `out` need GLSL 1.30",
                )?;
                if keyword == Keyword::In { Storage::In } else { Storage::Out }
            }
        })
    }
}
