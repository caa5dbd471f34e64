//! The value after the `=` of a declaration: an expression, or lists in braces.

use super::Parser;
use super::expressions::{Operand, Traits};
use crate::error::Result;
use crate::glsl::code::Code;
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::Kind;
use crate::glsl::types::Ty;
use crate::glsl::unit::{numbered, require};

#[derive(Clone, Copy, Default)]
pub(super) struct OpenList {
    ty: Ty,
    count: u32,
    at: u32,
}

impl Parser<'_, '_, '_, '_> {
    /// An array without a length takes the value's.
    pub(super) fn initializer(&mut self, ty: Ty) -> Result<Operand> {
        let (mut whole, mut wanted) = (Operand::value(ty, Traits::all(), self.here(), self.token.at), ty);
        loop {
            if self.token.kind == Kind::OpenBrace {
                self.unit.focus(self.token.at, Subject::Type(wanted));
                require(self.has(Feature::Pack420), "a list as an initialiser needs GLSL 4.20")?;
                require(!wanted.is_scalar(), "a scalar's initialiser cannot be a list")?;
                let at = self.advance().at;
                self.lists.push(OpenList { ty: wanted, count: 0, at })?;
            } else {
                let operand = self.value(false)?;
                self.adopt_lengths(wanted, operand.ty)?;
                self.convert(&operand, wanted, 0, "the value has another type")?;
                whole.traits &= operand.traits;
                whole.variable = operand.variable;
                if self.end_lists()? {
                    return Ok(whole);
                }
            }
            let OpenList { ty, count, .. } = *self.lists.top();
            self.unit.focus(self.token.at, Subject::Type(ty));
            require(count < self.part_count(ty) || self.part_count(ty) == 0, "there are too many values")?;
            wanted = self.part_type(ty, count);
        }
    }

    /// Follows a value in a list, and says whether no list is left open.
    fn end_lists(&mut self) -> Result<bool> {
        while let Some(list) = self.lists.last_mut() {
            list.count += 1;
            if self.eat(Kind::Comma) && self.token.kind != Kind::CloseBrace {
                return Ok(false);
            }
            self.expect(Kind::CloseBrace)?;
            let OpenList { ty, count, at } = self.lists.pop_top();
            self.unit.focus(at, Subject::Type(ty));
            if self.part_count(ty) == 0 {
                self.set_length(ty, count)?;
            }
            require(count == self.part_count(ty), "there are too few values")?;
            self.emit(Code::Construct(ty, numbered(count as usize, "values in a list")?))?;
        }
        Ok(true)
    }

    /// Gives each level of `open` that has no length that of `known`.
    pub(super) fn adopt_lengths(&mut self, mut open: Ty, mut known: Ty) -> Result<()> {
        while let (Some(&level), Some(&other)) = (self.unit.types.array(open), self.unit.types.array(known)) {
            if level.count == 0 {
                self.set_length(open, other.count)?;
            }
            (open, known) = (level.element, other.element);
        }
        Ok(())
    }

    /// Components, columns, elements or members.
    pub(super) fn part_count(&self, ty: Ty) -> u32 {
        match self.unit.types.composites.get(ty.composite_index()) {
            Some(composite) => composite.count,
            None if ty.is_matrix() => ty.columns() as u32,
            None => ty.rows() as u32,
        }
    }

    pub(super) fn part_type(&self, ty: Ty, index: u32) -> Ty {
        match (self.unit.types.array(ty), self.unit.types.members(ty).get(index as usize)) {
            (Some(array), _) => array.element,
            (_, Some(member)) => member.ty,
            _ => ty.part(),
        }
    }
}
