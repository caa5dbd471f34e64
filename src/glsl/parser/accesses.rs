//! Members, swizzles, indices and `.length()`.

use spirv::BuiltIn;

use super::Parser;
use super::expressions::{Obstacle, Operand, Traits};
use crate::error::{Error, Result};
use crate::glsl::built_ins::variables::Becomes;
use crate::glsl::code::{Code, Swizzle, Then};
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::qualifiers::Storage;
use crate::glsl::types::{Base, Contents, Sizing, Ty};
use crate::glsl::unit::{Marks, require};
use crate::ir::Stage;
use crate::lower::places::is_chosen_by_selects;

/// Nothing unless the letters are from one set, and within `rows`.
fn swizzle(letters: &[u8], rows: usize) -> Option<(Swizzle, bool)> {
    let (mut lanes, mut sets, mut seen, mut repeats) = (0, 0u8, 0u8, false);
    for (index, letter) in letters.iter().enumerate().take(4) {
        let place = b"xyzwrgbastpq".iter().position(|known| known == letter).filter(|place| place % 4 < rows)?;
        repeats |= seen >> (place % 4) & 1 != 0;
        (lanes, sets, seen) =
            (lanes | (place as u8 % 4) << (2 * index), sets | 1 << (place / 4), seen | 1 << (place % 4));
    }
    (letters.len() <= 4 && sets.is_power_of_two()).then_some((Swizzle { count: letters.len() as u8, lanes }, repeats))
}

impl Parser<'_, '_, '_, '_> {
    /// Moves the top operand to a part of type `ty`, by one of two steps.
    fn step(&mut self, ty: Ty, of_place: Code, of_value: Code) -> Result<()> {
        let (here, operand) = (self.here(), self.operands.top());
        (operand.ty, operand.last) = (ty, here);
        let code = if operand.is_place { of_place } else { of_value };
        self.emit(code)
    }

    pub(super) fn step_to_member(&mut self, number: u16) -> Result<()> {
        let operand = self.operands.top();
        let member = self.unit.types.members(operand.ty).get(usize::from(number)).copied().unwrap_or_default();
        operand.flags |= member.flags;
        self.step(member.ty, Code::Step(Then::Keep, number.into()), Code::Part(number.into()))
    }

    /// The dot is in hand.
    #[cfg_attr(small, inline(never))]
    pub(super) fn selection(&mut self) -> Result<()> {
        self.advance();
        if self.token.kind != Kind::Name {
            return Err(self.unexpected("expected a member or a swizzle"));
        }
        let (name, operand) = (self.advance(), *self.operands.top());
        let (text, ty) = (self.unit.spelling(name), operand.ty);
        if self.token.kind == Kind::OpenParen {
            return self.length(name, operand);
        } else if ty.is_vector() {
            let (swizzle, repeats) = swizzle(text, ty.rows()).ok_or_else(|| self.no_member(name, ty))?;
            if ty.is_scalar() && !self.has(Feature::Pack420) {
                return Err(self.fault_at(name, "a swizzle of a scalar needs GLSL 4.20"));
            }
            if repeats {
                self.operands.top().obstacle = Obstacle::RepeatedComponent;
            }
            return self.step(
                Ty::vector(ty.base(), text.len()),
                Code::Swizzle(Then::Keep, swizzle),
                Code::Shuffle(swizzle),
            );
        } else if let Some(number) = self.unit.types.member_named(ty, name.symbol)? {
            return self.step_to_member(number);
        }
        let vertices = operand
            .variable
            .filter(|&id| self.is_built_in(id, Becomes::Vertices) && self.unit.types.structure(ty).is_some());
        let storage = self.unit.variables[vertices.ok_or_else(|| self.no_member(name, ty))?].storage;
        let id = self.vertex_member(name, storage)?;
        self.unit.variables[id].marks |= Marks::USED;
        self.unit.code[operand.start] = Code::Variable(Then::Keep, id);
        let ty = self.part_type(self.unit.variables[id].ty, 0);
        (self.operands.top().variable, self.operands.top().ty) = (Some(id), ty);
        Ok(())
    }

    #[cold]
    fn no_member(&self, name: Token, ty: Ty) -> Error {
        self.unit.invalid(name.at, Subject::Member(ty, name.symbol), "there is no such member")
    }

    fn length(&mut self, name: Token, operand: Operand) -> Result<()> {
        self.focus(name);
        require(self.unit.spelling(name) == b"length" && self.has(Feature::Glsl120), "there is no such method")?;
        self.advance();
        self.expect(Kind::CloseParen)?;
        self.unit.focus(name.at, Subject::Type(operand.ty));
        let array = self.unit.types.array(operand.ty).copied();
        let has_vectors = self.has(Feature::AnyOrder) && operand.ty.is_numeric() && !operand.ty.is_scalar();
        require(array.is_some() || has_vectors, "the type has no length")?;
        let traits = operand.traits - Traits::CONSTANT - Traits::TRIVIAL;
        if array.is_some_and(|array| array.sizing == Sizing::AtRunTime)
            && !self.unit.types.holds(operand.ty, Contents::OPAQUE | Contents::BLOCK)
        {
            *self.operands.top() = Operand::value(Ty::INT, traits, operand.start, operand.at);
            return self.emit(Code::Length);
        }
        let count = self.part_count(operand.ty);
        require(count != 0, "the length of the array is not known yet")?;
        if operand.traits.contains(Traits::PURE) {
            self.unit.code.truncate(operand.start as usize);
            self.operands.pop();
            return self.push_literal(Base::Int, count.into(), operand.at);
        } else if !self.drop_place(&operand) {
            self.emit(Code::Drop)?;
        }
        *self.operands.top() = Operand::value(Ty::INT, traits, operand.start, operand.at);
        self.emit(Code::Literal(Base::Int, count))
    }

    /// The index is the top operand.
    #[cfg_attr(small, inline(never))]
    pub(super) fn index(&mut self, bracket: Token) -> Result<()> {
        self.load_top()?;
        let (index, whole) = (self.operands.pop_top(), *self.operands.top());
        self.unit.focus(index.at, Subject::Type(index.ty));
        require(index.ty == Ty::INT || index.ty == Ty::UINT, "an index must be an integer")?;
        self.unit.focus(bracket.at, Subject::Type(whole.ty));
        let is_array = self.unit.types.array(whole.ty).is_some();
        require(is_array || (whole.ty.is_numeric() && !whole.ty.is_scalar()), "the type cannot be indexed")?;
        let (count, part) = (self.part_count(whole.ty), self.part_type(whole.ty, 0));
        if self.unit.stage == Stage::TessellationControl {
            self.note_vertex(&whole, &index);
        }
        self.operands.top().traits &= index.traits;
        let known =
            if index.traits.contains(Traits::CONSTANT) { self.known_integer(&index, count == 0)? } else { None };
        self.unit.focus(index.at, Subject::Type(whole.ty));
        let Some(number) = known else {
            return self.index_at_run_time(&whole, part, index.traits.contains(Traits::CONSTANT));
        };
        let most = match self.unit.types.array(whole.ty) {
            Some(array) if count == 0 => {
                if array.limit == 0 {
                    i32::MAX as u32
                } else {
                    array.limit.into()
                }
            }
            _ => count,
        };
        require((0..most.into()).contains(&number), "the index is out of range")?;
        if is_array {
            let array = self.unit.types.entry(whole.ty);
            array.reach = array.reach.max(number as u32 + 1);
        }
        self.step(part, Code::Step(Then::Keep, number as u32), Code::Part(number as u32))
    }

    /// Notes an index into a control shader's outputs that may be another invocation's vertex.
    fn note_vertex(&mut self, whole: &Operand, index: &Operand) {
        let is_own =
            index.variable.is_some_and(|id| self.is_built_in(id, Becomes::System(BuiltIn::InvocationId as u16)));
        let is_vertices = self.unit.types.array(whole.ty).is_some_and(|array| array.sizing == Sizing::ByLayout);
        if is_vertices && !is_own {
            self.operands.top().obstacle = Obstacle::OtherVertex;
        }
    }

    fn index_at_run_time(&mut self, whole: &Operand, part: Ty, is_constant: bool) -> Result<()> {
        let (contents, storage) =
            (self.unit.types.contents(whole.ty), whole.variable.map(|id| self.unit.variables[id].storage));
        let dialect = self.unit.dialect;
        let is_resources =
            contents.intersects(Contents::OPAQUE | Contents::BLOCK) && !storage.is_some_and(Storage::is_varying);
        // Before 1.30 it may be the counter of a loop that unrolls.
        let may_vary = dialect.has(Feature::Shader5)
            || (!dialect.has(Feature::Glsl130) && !contents.contains(Contents::BLOCK))
            || contents.contains(Contents::COUNTER | Contents::ARRAY)
            || contents.contains(Contents::STRUCT | Contents::OPAQUE)
            || (!dialect.is_es && (contents.contains(Contents::IMAGE) || storage == Some(Storage::Buffer)));
        require(
            !is_resources || may_vary || is_constant,
            "before 4.00, the index of a sampler or a block must be constant",
        )?;
        let is_colours =
            storage == Some(Storage::Out) && self.unit.stage == Stage::Fragment && contents.contains(Contents::ARRAY);
        require(!is_colours || !dialect.has(Feature::Es300), "in ES 3, the index of a colour output must be constant")?;
        if self.unit.types.array(whole.ty).is_some_and(|array| array.count == 0) {
            let array = self.unit.types.entry(whole.ty);
            match array.sizing {
                Sizing::ByUse if is_colours && array.limit != 0 => array.reach = array.limit.into(),
                Sizing::ByUse if is_resources && dialect.has(Feature::NonUniform) => array.sizing = Sizing::AtRunTime,
                Sizing::ByLayout if self.unit.stage == Stage::TessellationControl => {}
                sizing => {
                    require(sizing == Sizing::AtRunTime, "the index of an array with no length must be constant")?
                }
            }
        }
        let count = self.part_count(whole.ty);
        // An index into a swizzle chooses among all of the vector.
        let is_swizzled = whole.is_place && matches!(self.unit.code[whole.last], Code::Swizzle(..));
        let choices = u32::from(whole.choices.max(1)).saturating_mul(if is_swizzled { 4 } else { count });
        // Selects among the rows of a table would leave a row that is no constant, to be put in memory at each use.
        let types = &self.unit.types;
        let has_short_rows =
            is_chosen_by_selects(types.flat_count(part), 0) && !types.holds(types.innermost(part), Contents::ARRAY);
        let is_selected = is_chosen_by_selects(count, if whole.is_place { choices } else { count })
            && (whole.is_place || has_short_rows);
        let operand = self.operands.top();
        operand.traits -= Traits::TRIVIAL;
        operand.choices = choices.min(u8::MAX.into()) as u8;
        if !whole.is_place && !is_selected {
            (operand.is_place, operand.variable) = (true, None);
            return self.step(part, Code::Spill(Then::Keep), Code::Nothing);
        } else if let Some(id) = whole.variable.filter(|_| !is_selected) {
            self.unit.variables[id].marks |= Marks::INDEXED;
        }
        self.step(part, Code::Index(Then::Keep), Code::Choose)
    }
}
