//! Splits an input or output that is a struct, or an array of structs, into a variable for each *member*: each part,
//! at any depth and in any element, that holds no struct itself.
//!
//! A variable has one type, one interpolation and one capture, so `in Layer { flat int id; float ramp; } layer[2]`
//! becomes `layer[0].id`, `layer[0].ramp`, `layer[1].id` and `layer[1].ramp`. A run-time index into such an array
//! chooses among variables. For the writer, a layout says what they were together.

use super::Reader;
use super::decorations::{Decorations, Has};
use super::ids::{Lanes, Sort};
use super::layout::Placement;
use super::limits::STEPS_PER_BLOCK;
use super::pointers::{LOCATION_BYTES, Pointer, Rule, Step};
use super::types::{Class, TypeFlags, TypeInfo};
use super::variables::owned_bytes;
use crate::error::{Error, Result};
use crate::ir::{Op, Record, Type, Value, Variable, VariableFlags};

/// A member that is memory. Members lie end to end, a whole number of locations each, in one range of offsets that
/// only pointers under [`Rule::Members`] use.
#[derive(Clone, Copy, Default)]
pub(super) struct Piece {
    start: u32,
    pointer: Pointer,
}

/// The input or output that is being split.
struct Whole {
    sort: Sort,
    /// What its members have in common.
    variable: Variable,
    /// The place of its name.
    name: u32,
    /// Which of its outermost structs is being split, counted through all its arrays.
    element: u32,
    /// Where the next member goes: its location, and the start of its piece.
    location: u32,
    offset: u32,
    first: Value,
    /// Whether decorations on the whole and on the members of its outermost struct can say all that is said.
    can_be_joined: bool,
}

impl Reader<'_, '_> {
    pub(super) fn holds_structs(&self, sort: Sort) -> bool {
        !sort.is_vector() && self.info(self.innermost(sort).0).class == Class::Struct
    }

    pub(super) fn declare_members(&mut self, sort: Sort, variable: Variable, outer: &Decorations) -> Result<Pointer> {
        let (one, levels, elements) = self.innermost(sort);
        let (info, space) = (*self.info(one), variable.space());
        if !self.info(sort).is_data() {
            return Err(Error::invalid("a variable's type does not suit its storage class"));
        }
        let offset = self.pieces.last().map_or(0, |last| last.start + self.located_bytes(last.pointer.sort));
        owned_bytes(offset.saturating_add(self.located_bytes(sort)))?;
        let pointer = Pointer { offset, ..Pointer::new(sort, Rule::Members, space) };
        let (name, location) = (outer.name, outer.location);
        let can_be_joined = self.options.target_info().keeps_source_details;
        let mut whole = Whole { sort, variable, name, element: 0, location, offset, first: Value::NONE, can_be_joined };
        for element in 0..elements {
            self.spend(1 + u32::from(levels))?;
            whole.element = element;
            for index in 0..info.count {
                let (sort, own) = (self.member(&info, index)?.sort, self.inherit(&mut whole, outer, &info, index)?);
                let is_nested = self.holds_structs(sort);
                if own.flags.contains(VariableFlags::BUILT_IN) && (levels != 0 || is_nested) {
                    return Err(misplaced_built_in());
                } else if levels != 0 || is_nested {
                    self.declare_nested(&mut whole, sort, &own)?;
                } else {
                    self.declare_member(&mut whole, sort, own)?;
                }
            }
        }
        self.declare_whole(&whole, &info).map(|()| pointer)
    }

    fn located_bytes(&self, sort: Sort) -> u32 {
        self.info(sort).locations.saturating_mul(LOCATION_BYTES)
    }

    /// The decorations of member `index` of the outermost struct, with what it takes from the variable's.
    fn inherit(&self, whole: &mut Whole, outer: &Decorations, info: &TypeInfo, index: u32) -> Result<Decorations> {
        let member = self.member(info, index)?;
        let (mut own, is_block) = (member.decorations, info.flags.contains(TypeFlags::BLOCK));
        if own.has.contains(Has::LOCATION) {
            whole.location = own.location.saturating_add(whole.element.saturating_mul(info.locations));
        }
        own.flags |= outer.flags;
        own.stream = if own.has.contains(Has::STREAM) { own.stream } else { outer.stream };
        own.binding = if own.binding != 0 { own.binding } else { outer.binding };
        own.set = if own.has.contains(Has::XFB_BUFFER) { own.set } else { outer.set };
        // A struct that also serves in a buffer has offsets that mean nothing here.
        let is_placed = own.has.contains(Has::OFFSET)
            && (own.has | outer.has).contains(Has::XFB_BUFFER)
            && (is_block || !outer.has.contains(Has::OFFSET));
        own.has.set(Has::OFFSET, is_placed || outer.has.contains(Has::OFFSET));
        if !is_placed {
            own.offset = outer.offset.saturating_add(member.bytes);
        }
        // Each element of an array of blocks is captured to the next buffer. Structs follow each other in one.
        if is_block {
            own.set = own.set.saturating_add(if own.has.contains(Has::OFFSET) { whole.element } else { 0 });
        } else {
            own.offset = own.offset.saturating_add(whole.element.saturating_mul(info.bytes));
        }
        whole.can_be_joined &= !own.flags.contains(VariableFlags::BUILT_IN) && (is_block || !is_placed);
        Ok(own)
    }

    fn declare_member(&mut self, whole: &mut Whole, sort: Sort, mut own: Decorations) -> Result<Value> {
        if !own.flags.contains(VariableFlags::BUILT_IN) {
            own.location = whole.location;
        }
        let pointer = self.declare_located(sort, whole.variable, own)?;
        self.pieces.push(Piece { start: whole.offset, pointer })?;
        whole.location = whole.location.saturating_add(self.info(sort).locations);
        whole.offset += self.located_bytes(sort);
        whole.first = if whole.first.is_some() { whole.first } else { pointer.variable };
        Ok(pointer.variable)
    }

    /// Declares the members in one member of the outermost struct, each under its whole path.
    #[cold]
    fn declare_nested(&mut self, whole: &mut Whole, sort: Sort, top: &Decorations) -> Result<()> {
        // A capture is packed as the natural rule says.
        let (outer, mut part) = (self.walk.len(), Pointer::new(sort, Rule::Natural, whole.variable.space()));
        loop {
            self.spend(1 + (self.walk.len() - outer) as u32)?;
            if self.holds_structs(part.sort) {
                self.walk.push(Step { pointer: part, next: 0 })?;
            } else {
                let (flags, name) = self.follow_path(whole, top, outer)?;
                whole.can_be_joined &= flags == top.flags;
                let own = Decorations { name: 0, flags, offset: top.offset.saturating_add(part.offset), ..*top };
                let variable = self.declare_member(whole, part.sort, own)?;
                self.builder().ir[variable].args[0] = name;
            }
            while self.walk.tail(outer).last().is_some_and(|step| step.next == self.info(step.pointer.sort).count) {
                self.walk.pop();
            }
            let Some(&Step { pointer, next }) = self.walk.tail(outer).last() else { return Ok(()) };
            let last = self.walk.len() - 1;
            (part, self.walk[last].next) = (pointer, next + 1);
            self.step(&mut part, next)?;
        }
    }

    /// The flags that the walk has gathered since `outer`, and a name such as `layer[1].light.tint`.
    fn follow_path(&mut self, whole: &Whole, top: &Decorations, outer: usize) -> Result<(VariableFlags, Value)> {
        let (mut flags, mut is_named) = (top.flags, true);
        let (mut array, (.., mut inside)) = (*self.info(whole.sort), self.innermost(whole.sort));
        if array.class == Class::Array {
            is_named &= self.spell_name(whole.name)?;
        }
        while array.class == Class::Array {
            inside = inside.checked_div(array.count).unwrap_or(0);
            self.spell_index(
                whole.element.checked_div(inside).and_then(|all| all.checked_rem(array.count)).unwrap_or(0),
            )?;
            array = *self.info(array.element);
        }
        is_named &= self.spell_name(top.name)?;
        for at in outer..self.walk.len() {
            let Step { pointer, next } = self.walk[at];
            match self.member(self.info(pointer.sort), next - 1).map(|member| member.decorations) {
                Ok(member) => {
                    flags |= member.flags;
                    is_named &= self.spell_name(member.name)?;
                }
                Err(_) => self.spell_index(next - 1)?,
            }
        }
        if flags.contains(VariableFlags::BUILT_IN) {
            return Err(misplaced_built_in());
        }
        self.spend(self.layout.len() as u32 / 4)?;
        let name = if is_named { self.flow.builder.ir.declare_name(&self.layout)? } else { Value::NONE };
        self.layout.clear();
        Ok((flags, name))
    }

    /// Adds the name at word `at` to the path, and says whether there is one.
    fn spell_name(&mut self, at: u32) -> Result<bool> {
        let name = self.name(at);
        if !self.layout.is_empty() {
            self.layout.push(b'.')?;
        }
        self.layout.extend_from_slice(name).map(|()| !name.is_empty())
    }

    fn spell_index(&mut self, index: u32) -> Result<()> {
        let mut digits = itoa::Buffer::new();
        ["[", digits.format(index), "]"].iter().try_for_each(|text| self.layout.extend_from_slice(text.as_bytes()))
    }

    /// Adds the layout that joins the members, whose outermost struct is `info`.
    fn declare_whole(&mut self, whole: &Whole, info: &TypeInfo) -> Result<()> {
        if !whole.can_be_joined || !whole.first.is_some() {
            return Ok(());
        }
        let pointer = Pointer::new(whole.sort, Rule::Locations, whole.variable.space());
        self.add_layout(&pointer, Placement { name: info.name, ..Placement::default() })?;
        let (name, ir) = (self.name(whole.name), &mut *self.flow.builder.ir);
        let name = if name.is_empty() { Value::NONE } else { ir.declare_name(name)? };
        ir.declare(Record::new(Op::Layout, Type::VOID, [name, whole.first]), &self.layout)?;
        self.layout.clear();
        Ok(())
    }

    /// The same place as `pointer`, which is inside one member and has no choices, in that member's variable.
    pub(super) fn in_member(&self, pointer: &Pointer) -> Pointer {
        let after = self.pieces.partition_point(|piece| piece.start <= pointer.offset);
        let Piece { start, pointer: member } = self.pieces[after.wrapping_sub(1)];
        Pointer { sort: pointer.sort, element: pointer.element, offset: pointer.offset - start, ..member }
    }

    /// Stores a leaf to whichever member the pointer means. Another invocation may own the others.
    #[cold]
    pub(super) fn store_to_chosen_member(&mut self, leaf: &Pointer, lanes: Lanes) -> Result<()> {
        self.spend(u32::from(leaf.choices) * STEPS_PER_BLOCK)?;
        for number in 0..leaf.choices {
            let (place, condition) = self.choice(leaf, number);
            self.flow.begin_if(condition)?;
            self.store_lanes(&place, lanes, 0, leaf.sort.shape.lanes())?;
            self.flow.end_if()?;
        }
        Ok(())
    }
}

const fn misplaced_built_in() -> Error {
    Error::invalid("a built-in is a struct, or is inside a nested struct or an array of structs")
}
