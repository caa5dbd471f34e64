//! Reads types: names, structs and the lengths of arrays. And precisions, which mean nothing here but have rules.

use super::Parser;
use super::expressions::Traits;
use super::qualifiers::{PRECISIONS, Qualifiers};
use super::scopes::Meaning;
use crate::error::Result;
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::symbols::Symbol;
use crate::glsl::types::{Base, Member, Opaque, OpaqueClass, Ty};
use crate::glsl::unit::require;
use crate::glsl::words::{Keyword, Role};
use crate::ir::{Dim, Op, Stage};

#[derive(Clone, Copy, Default)]
pub(super) struct OpenStruct {
    name: Token,
    /// Its first among the members that are being read.
    first: u32,
}

impl Parser<'_, '_, '_, '_> {
    /// The type that the token in hand names, if any.
    #[inline]
    pub(super) fn named_type(&self) -> Option<Ty> {
        match (self.role(), self.meaning(self.token.symbol)) {
            (Role::Type(ty), _) | (_, Some(Meaning::Struct(ty))) => Some(ty),
            (_, Some(_)) => None,
            (Role::VulkanType(ty), _) if self.peek() != Kind::OpenParen => Some(ty),
            // `texture2D` is a function in OpenGL.
            (Role::LookUp(look_up), _) if look_up.op == Op::Sample && look_up.parts.is_empty() => {
                let is_type = self.has(Feature::Vulkan) && self.peek() != Kind::OpenParen;
                look_up.sampler.opaque().filter(|_| is_type).map(|it| Opaque { class: OpaqueClass::Texture, ..it }.ty())
            }
            _ => None,
        }
    }

    /// Takes the name of a type, if one is in hand.
    pub(super) fn eat_type_name(&mut self) -> Option<Ty> {
        let is_unsigned = self.eat_keyword(Keyword::Unsigned);
        let ty = self.named_type().filter(|&ty| !is_unsigned || ty == Ty::INT)?;
        self.advance();
        Some(if is_unsigned { Ty::UINT } else { ty })
    }

    /// A type that is not a new struct.
    pub(super) fn plain_type(&mut self) -> Result<Ty> {
        match self.eat_type_name() {
            Some(ty) => self.lengths_of_type(ty),
            None if self.keyword() == Some(Keyword::Struct) => {
                Err(self.fault_at(self.token, "a struct cannot be defined here"))
            }
            None => {
                let ty = self.built_in_type()?.ok_or_else(|| self.unexpected("expected a type"))?;
                self.advance();
                self.lengths_of_type(ty)
            }
        }
    }

    fn lengths_of_type(&mut self, ty: Ty) -> Result<Ty> {
        if self.token.kind != Kind::OpenBracket {
            return Ok(ty);
        } else if !self.has(Feature::Invariant) {
            return Err(self.fault_at(self.token, "in GLSL 1.10, an array's length follows the name"));
        }
        self.with_lengths(ty)
    }

    pub(super) fn any_type(&mut self) -> Result<Ty> {
        if self.keyword() == Some(Keyword::Struct) { self.struct_type() } else { self.plain_type() }
    }

    fn struct_type(&mut self) -> Result<Ty> {
        loop {
            let ty = if self.keyword() == Some(Keyword::Struct)
                && (self.structs.is_empty() || self.unit.dialect.version == 110)
            {
                let at = self.advance().at;
                let name = if self.token.kind == Kind::OpenBrace {
                    Token { at, ..Token::default() }
                } else {
                    self.expect_name()?
                };
                self.expect(Kind::OpenBrace)?;
                self.structs.push(OpenStruct { name, first: self.members.len() as u32 })?;
                continue;
            } else if self.token.kind == Kind::CloseBrace && self.members.len() > self.structs.top().first as usize {
                self.advance();
                let OpenStruct { name, first } = self.structs.pop_top();
                let ty = self.end_members(name.symbol, first, false)?;
                if name.symbol != Symbol::NONE {
                    self.declare(name, Meaning::Struct(ty))?;
                }
                self.lengths_of_type(ty)?
            } else {
                let (start, qualifiers) = (self.token, &mut Qualifiers::default());
                self.qualifiers(qualifiers)?;
                self.focus(start);
                require(qualifiers.are_among(PRECISIONS), "a member of a struct can have only a precision")?;
                let ty = self.plain_type()?;
                self.check_precision(ty, qualifiers, start.at).map(|()| ty)?
            };
            if self.structs.is_empty() {
                return Ok(ty);
            }
            let first = self.members.len();
            self.member_declarators(ty, Member::default())?;
            if let Some(open) = self.members.tail(first).iter().find(|member| self.unit.types.is_unsized(member.ty)) {
                return Err(self.unit.invalid(open.at, Subject::Name(open.name), "the array needs a length"));
            }
        }
    }

    /// Reads names up to a semicolon, and adds a member `like` this one for each.
    pub(super) fn member_declarators(&mut self, ty: Ty, like: Member) -> Result<()> {
        loop {
            let name = self.expect_name()?;
            let ty = self.declarator_type(ty)?;
            self.focus(name);
            require(ty != Ty::VOID, "it cannot be void")?;
            self.members.push(Member { name: name.symbol, ty, at: name.at, ..like })?;
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
        }
    }

    /// Makes a type of the members from `first` on.
    pub(super) fn end_members(&mut self, name: Symbol, first: u32, is_block: bool) -> Result<Ty> {
        let ty = self.unit.types.begin_struct(name, is_block)?;
        for &member in self.members.tail(first as usize) {
            self.check_new_name(Token::name(member.name, member.at))?;
            self.unit.types.add_member(ty, member)?;
        }
        self.members.truncate(first as usize);
        Ok(ty)
    }

    /// The type of the name that has just been read. What it has of arrays without lengths is its own.
    #[inline]
    pub(super) fn declarator_type(&mut self, ty: Ty) -> Result<Ty> {
        if self.token.kind == Kind::OpenBracket || self.unit.types.is_unsized(ty) {
            self.with_lengths(ty)
        } else {
            Ok(ty)
        }
    }

    fn with_lengths(&mut self, ty: Ty) -> Result<Ty> {
        let (first, start) = (self.lengths.len(), self.token);
        while self.eat(Kind::OpenBracket) {
            let length = if self.token.kind == Kind::CloseBracket {
                0
            } else {
                self.expression(false).and_then(|()| self.take_length())?
            };
            self.expect(Kind::CloseBracket)?;
            self.lengths.push(length)?;
        }
        self.unit.focus(start.at, Subject::Nothing);
        self.array_of(ty, first)
    }

    /// Takes the top operand as the length of an array.
    pub(super) fn take_length(&mut self) -> Result<u32> {
        let operand = *self.operands.top();
        let length = self.take_integer()?;
        self.unit.focus(operand.at, Subject::Nothing);
        require(
            operand.traits.contains(Traits::SINGLE) || !self.has(Feature::Glsl120),
            "a length cannot have a comma",
        )?;
        require(length > 0, "the length of an array must be above zero").map(|()| length as u32)
    }

    /// Wraps `ty` in arrays of the lengths from `first` on, and takes those.
    pub(super) fn array_of(&mut self, ty: Ty, first: usize) -> Result<Ty> {
        let types = &mut self.unit.types;
        types.levels(ty).filter_map(|level| types.array(level)).try_for_each(|array| self.lengths.push(array.count))?;
        let mut whole = types.innermost(ty);
        let lengths = self.lengths.tail(first);
        require(
            lengths.len() < 2 || self.unit.dialect.has(Feature::ArraysOfArrays),
            "arrays of arrays need GLSL 4.30",
        )?;
        for &length in lengths.iter().rev() {
            whole = types.add_array(whole, length)?;
        }
        self.lengths.truncate(first);
        Ok(whole)
    }

    /// What follows `precision`.
    pub(super) fn default_precision(&mut self) -> Result<()> {
        if ![Keyword::Low, Keyword::Medium, Keyword::High].into_iter().any(|keyword| self.eat_keyword(keyword)) {
            return Err(self.unexpected("expected `lowp`, `mediump` or `highp`"));
        }
        let (at, ty) = (self.token.at, self.plain_type()?);
        self.unit.focus(at, Subject::Type(ty));
        require(
            ty == Ty::FLOAT || ty == Ty::INT || ty.opaque().is_some(),
            "only float, int and opaque types have default precisions",
        )?;
        if !self.scopes.precisions.contains(&ty) {
            self.scopes.precisions.push(ty)?;
        }
        self.expect(Kind::Semicolon)
    }

    #[inline]
    pub(super) fn check_precision(&self, ty: Ty, qualifiers: &Qualifiers, at: u32) -> Result<()> {
        if qualifiers.precision == 0 && !self.unit.dialect.is_es {
            Ok(())
        } else {
            self.check_any_precision(ty, qualifiers, at)
        }
    }

    fn check_any_precision(&self, ty: Ty, qualifiers: &Qualifiers, at: u32) -> Result<()> {
        let inner = self.unit.types.innermost(ty);
        self.unit.focus(at, Subject::Type(inner));
        if qualifiers.precision != 0 {
            let is_number = inner.is_numeric() && inner.base() != Base::Bool;
            return require(is_number || inner.opaque().is_some(), "the type cannot have a precision");
        }
        let named = match inner.opaque() {
            Some(opaque) if opaque.class == OpaqueClass::Counter || opaque.is_vulkans() => None,
            Some(_)
                if [Dim::D2, Dim::Cube].iter().any(|&dim| Opaque::plain(OpaqueClass::Combined, dim).ty() == inner) =>
            {
                None
            }
            Some(_) => Some(inner),
            None => (inner.is_numeric() && inner.base() == Base::Float && self.unit.stage == Stage::Fragment)
                .then_some(Ty::FLOAT),
        };
        let is_known = named.is_none_or(|named| self.scopes.precisions.contains(&named));
        require(is_known, "the type needs a precision, or a `precision` statement")
    }
}
