//! Splits an input or output that is a struct, or an array of structs, into a variable for each *member*: each part,
//! at any depth and in any element, that holds no struct itself.
//!
//! A variable has one type, one interpolation and one capture, so `in Layer { flat int id; float ramp; } layer[2]`
//! becomes `layer[0].id`, `layer[0].ramp`, `layer[1].id` and `layer[1].ramp`. A run-time index into such an array
//! chooses among variables. For the SPIR-V writer, a layout says what they were together.

use super::layout::{LayoutWriter, Placement};
use super::{Interface, WRONG_SPACE, add_name};
use crate::error::{Error, Result};
use crate::ir::{Value, Variable, VariableFlags};
use crate::lower::places::{Piece, Rule, Step, owned_bytes};
use crate::lower::types::{Class, Given, Member, Name, Qualifiers, TypeFlags, TypeInfo};
use crate::lower::{Lower, Pointer, TypeId};

const MISPLACED_BUILT_IN: Error =
    Error::invalid("a built-in is a struct, or is inside a nested struct or an array of structs");

/// The input or output that is being split.
struct Whole {
    ty: TypeId,
    /// What its members have in common.
    variable: Variable,
    name: Name,
    /// Which of its outermost structs is being split, counted through all its arrays.
    element: u32,
    /// Where the next member goes: its location, and the start of its piece.
    location: u32,
    offset: u32,
    first: Value,
    /// Whether qualifiers on the whole and on the members of its outermost struct can say all that is said.
    can_be_joined: bool,
}

impl Whole {
    /// The qualifiers of a member of the outermost struct `info`, with what it takes from the variable's.
    fn inherit(&mut self, outer: &Qualifiers, info: &TypeInfo, member: &Member) -> Qualifiers {
        let (mut own, is_block) = (member.qualifiers, info.flags.contains(TypeFlags::BLOCK));
        if own.given.contains(Given::LOCATION) {
            self.location = own.location.saturating_add(self.element.saturating_mul(info.locations));
        }
        own.flags |= outer.flags;
        own.stream = if own.given.contains(Given::STREAM) { own.stream } else { outer.stream };
        own.binding = if own.binding != 0 { own.binding } else { outer.binding };
        own.set = if own.given.contains(Given::XFB_BUFFER) { own.set } else { outer.set };
        // A struct that also serves in a buffer has offsets that mean nothing here.
        let is_placed = own.given.contains(Given::OFFSET)
            && (own.given | outer.given).contains(Given::XFB_BUFFER)
            && (is_block || !outer.given.contains(Given::OFFSET));
        own.given.set(Given::OFFSET, is_placed || outer.given.contains(Given::OFFSET));
        if !is_placed {
            own.offset = outer.offset.saturating_add(member.bytes);
        }
        // Each element of an array of blocks is captured to the next buffer. Structs follow each other in one.
        if is_block {
            own.set = own.set.saturating_add(if own.given.contains(Given::OFFSET) { self.element } else { 0 });
        } else {
            own.offset = own.offset.saturating_add(self.element.saturating_mul(info.bytes));
        }
        self.can_be_joined &= !own.flags.contains(VariableFlags::BUILT_IN) && (is_block || !is_placed);
        own
    }
}

impl Interface<'_> {
    pub(super) fn declare_members(
        &mut self,
        lower: &mut Lower,
        ty: TypeId,
        variable: Variable,
        outer: &Qualifiers,
    ) -> Result<Pointer> {
        let arrays = lower.types.arrays(ty);
        let info = lower.types[arrays.innermost];
        if !lower.types[ty].is_data() {
            return Err(WRONG_SPACE);
        }
        let offset =
            lower.places.last_piece().map_or(0, |last| last.start + lower.types.located_bytes(last.pointer.ty));
        owned_bytes(offset.saturating_add(lower.types.located_bytes(ty)))?;
        let (name, location, can_be_joined) = (outer.name, outer.location, self.extras.joins_members);
        let mut whole = Whole { ty, variable, name, element: 0, location, offset, first: Value::NONE, can_be_joined };
        for element in 0..arrays.count {
            lower.budget.spend(1 + u32::from(arrays.levels))?;
            whole.element = element;
            for index in 0..info.count {
                let member = lower.types.member(&info, index)?;
                let (ty, own) = (member.ty, whole.inherit(outer, &info, member));
                if arrays.levels == 0 && !lower.types.holds_structs(ty) {
                    self.declare_member(lower, &mut whole, ty, own, true)?;
                } else if own.flags.contains(VariableFlags::BUILT_IN) {
                    return Err(MISPLACED_BUILT_IN);
                } else {
                    self.declare_nested(lower, &mut whole, ty, &own)?;
                }
            }
        }
        self.join_members(lower, &whole, info.name)?;
        Ok(Pointer { offset, ..Pointer::new(ty, Rule::Members, variable.space()) })
    }

    /// One that `is_direct` is in no array or inner struct, so no run-time index chooses it.
    fn declare_member(
        &mut self,
        lower: &mut Lower,
        whole: &mut Whole,
        ty: TypeId,
        mut own: Qualifiers,
        is_direct: bool,
    ) -> Result<Value> {
        if !own.flags.contains(VariableFlags::BUILT_IN) {
            own.location = whole.location;
        }
        let is_single = is_direct && !whole.variable.is(VariableFlags::ELEMENTS);
        let plain = if is_single { self.declare_plainly(lower, ty, whole.variable.space(), &own)? } else { None };
        let pointer = plain.map_or_else(|| self.declare_located(lower, ty, whole.variable, own), Ok)?;
        lower.places.add_piece(Piece { start: whole.offset, pointer })?;
        whole.location = whole.location.saturating_add(lower.types[ty].locations);
        whole.offset += lower.types.located_bytes(ty);
        whole.first = if whole.first.is_some() { whole.first } else { pointer.variable };
        Ok(pointer.variable)
    }

    /// Declares the members in one member of the outermost struct, each under its whole path.
    #[cold]
    fn declare_nested(&mut self, lower: &mut Lower, whole: &mut Whole, ty: TypeId, top: &Qualifiers) -> Result<()> {
        // A capture is packed as the natural rule says.
        let mut part = Pointer::new(ty, Rule::Natural, whole.variable.space());
        loop {
            lower.budget.spend(1 + self.layouts.walk.len() as u32)?;
            if lower.types.holds_structs(part.ty) {
                self.layouts.walk.push(Step { pointer: part, next: 0 })?;
            } else {
                let (flags, name) = self.layouts.follow_path(lower, whole, top)?;
                whole.can_be_joined &= flags == top.flags;
                let offset = top.offset.saturating_add(part.offset);
                let own = Qualifiers { name: Name::default(), flags, offset, ..*top };
                let variable = self.declare_member(lower, whole, part.ty, own, false)?;
                lower.builder().ir[variable].set_name(name);
            }
            let walk = &mut self.layouts.walk;
            while walk.last().is_some_and(|step| step.next == lower.types[step.pointer.ty].count) {
                walk.pop();
            }
            let Some(step) = walk.last_mut() else { return Ok(()) };
            part = step.pointer;
            lower.step(&mut part, step.next)?;
            step.next += 1;
        }
    }

    /// Adds the layout that joins the members, whose outermost struct has `type_name`.
    fn join_members(&mut self, lower: &mut Lower, whole: &Whole, type_name: Name) -> Result<()> {
        if !whole.can_be_joined || !whole.first.is_some() {
            return Ok(());
        }
        let pointer = Pointer::new(whole.ty, Rule::Locations, whole.variable.space());
        self.layouts.add(lower, &pointer, Placement::named(type_name))?;
        let ir = &mut *lower.builder().ir;
        let name = add_name(ir, self.layouts.text(whole.name))?;
        self.layouts.declare(ir, [name, whole.first]).map(drop)
    }
}

/// The paths of members.
impl LayoutWriter<'_> {
    /// The flags that the walk has gathered, and a name such as `layer[1].light.tint`.
    fn follow_path(&mut self, lower: &mut Lower, whole: &Whole, top: &Qualifiers) -> Result<(VariableFlags, Value)> {
        let (types, mut flags, mut is_named) = (&lower.types, top.flags, true);
        let (mut array, mut inside) = (&types[whole.ty], types.arrays(whole.ty).count);
        if array.class == Class::Array {
            is_named &= self.spell_name(whole.name)?;
        }
        while array.class == Class::Array {
            inside = inside.checked_div(array.count).unwrap_or(0);
            let index = whole.element.checked_div(inside).and_then(|all| all.checked_rem(array.count));
            self.spell_index(index.unwrap_or(0))?;
            array = &types[array.element];
        }
        is_named &= self.spell_name(top.name)?;
        for at in 0..self.walk.len() {
            let Step { pointer, next } = self.walk[at];
            match types.member(&types[pointer.ty], next - 1) {
                Ok(member) => {
                    flags |= member.qualifiers.flags;
                    is_named &= self.spell_name(member.qualifiers.name)?;
                }
                Err(_) => self.spell_index(next - 1)?,
            }
        }
        if flags.contains(VariableFlags::BUILT_IN) {
            return Err(MISPLACED_BUILT_IN);
        }
        lower.budget.spend(self.bytes.len() as u32 / 4)?;
        let name = if is_named { lower.builder().ir.declare_name(&self.bytes)? } else { Value::NONE };
        self.bytes.clear();
        Ok((flags, name))
    }

    /// Adds a name to the path, and says whether there is one.
    fn spell_name(&mut self, name: Name) -> Result<bool> {
        let name = self.text(name).bytes();
        if !self.bytes.is_empty() {
            self.bytes.push(b'.')?;
        }
        self.bytes.extend_from_slice(name).map(|()| !name.is_empty())
    }

    fn spell_index(&mut self, index: u32) -> Result<()> {
        let mut digits = itoa::Buffer::new();
        ["[", digits.format(index), "]"].iter().try_for_each(|text| self.bytes.extend_from_slice(text.as_bytes()))
    }
}
