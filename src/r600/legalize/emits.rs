//! Counts the vertices that a geometry shader emits, which says where each goes in the ring, and drops those past the most
//! that it declares: they would land on another invocation's, and on R600 nothing tells the chip to stop.
//!
//! While every emit is at the top level the counts are constants. Otherwise they are a private array, for
//! `promote_arrays` to make values of, and an emit that may be one too many goes inside an if.

use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Access, Ir, MemoryFlags, Modes, Op, Record, Space, Type, Value, Variable};
use crate::passes::memory::Edit;
use crate::passes::memory::urb::Slot;
use crate::r600::layout::{OutputLayout, ring_slots};
use crate::r600::registers::MAX_STREAMS;

const COUNT: Access = Access::new(Space::Private, 4, MemoryFlags::empty());
/// After the slots that each stream has taken come the vertices of all together.
const ALL_STREAMS: usize = MAX_STREAMS;

pub(super) struct Counters<'s> {
    /// The counts, if they are not `constants`.
    pub array: Value,
    constants: [u32; MAX_STREAMS + 1],
    /// The slots of one vertex of each stream.
    slots: [u32; MAX_STREAMS],
    /// The slots that each stream has taken, once the vertex that is being written has asked.
    current: [Value; MAX_STREAMS],
    has_several_streams: bool,
    /// How many vertices the shader declares, if it may emit more.
    limit: Option<u32>,
    /// For each emit of such a shader, whether there is room for it.
    conditions: List<'s, Value>,
}

impl<'s> Counters<'s> {
    pub(super) fn new(ir: &mut Ir, layout: &OutputLayout, scratch: Scratch<'s>) -> Result<Self> {
        let (mut emits, mut ifs, mut loops, mut is_nested) = (0u32, 0u32, 0u32, false);
        for (_, record) in ir.walk_work() {
            match record.op() {
                Op::Branch => ifs += 1,
                Op::Merge => ifs -= 1,
                Op::Loop => loops += 1,
                Op::Exit => loops -= 1,
                Op::EmitVertex => {
                    is_nested |= ifs + loops != 0;
                    emits = emits.saturating_add(if loops == 0 { 1 } else { u32::MAX });
                }
                _ => {}
            }
        }
        let counts = Variable::new(Space::Private, 4 * (ALL_STREAMS as u32 + 1));
        ir.facts.is_straight &= !is_nested;
        Ok(Self {
            array: if is_nested { ir.declare_variable(&counts, Value::NONE, Value::NONE)? } else { Value::NONE },
            constants: [0; _],
            slots: core::array::from_fn(|stream| ring_slots(&layout.streams[stream])),
            current: [Value::NONE; _],
            has_several_streams: layout.emitted.count_ones() > 1,
            limit: Some(ir.info().output_vertices.get().into()).filter(|&declared| emits > declared),
            conditions: scratch.list(0)?,
        })
    }

    fn read(&self, edit: &mut Edit, counter: usize) -> Value {
        if !self.array.is_some() {
            return edit.i32(self.constants[Bounded(counter)]);
        }
        let place = edit.i32(4 * counter as u32);
        edit.load(Type::I32, self.array, place, COUNT)
    }

    fn add(&mut self, edit: &mut Edit, counter: usize, before: Value, more: u32) {
        self.constants[Bounded(counter)] += more;
        if self.array.is_some() {
            let (place, after) = (edit.i32(4 * counter as u32), edit.with_constant(Op::IAdd, before, more.into()));
            edit.store(self.array, place, after, COUNT);
        }
    }

    /// The start of the next vertex of a stream. The stores of a vertex stand just before its emit.
    pub(super) fn vertex(&mut self, edit: &mut Edit, stream: usize) -> Slot {
        if !self.current[Bounded(stream)].is_some() {
            self.current[Bounded(stream)] = self.read(edit, stream);
        }
        Slot { base: self.current[Bounded(stream)], offset: (OutputLayout::STREAM_SLOTS * stream as u32) as i32 }
    }

    /// At an emit.
    pub(super) fn count(&mut self, edit: &mut Edit, stream: usize) -> Result<()> {
        let (taken, slots) = (self.vertex(edit, stream).base, self.slots[Bounded(stream)]);
        self.current[Bounded(stream)] = Value::NONE;
        self.add(edit, stream, taken, slots);
        let Some(limit) = self.limit else { return Ok(()) };
        let (mut count, mut most) = (taken, limit * slots);
        if self.has_several_streams {
            (count, most) = (self.read(edit, ALL_STREAMS), limit);
            self.add(edit, ALL_STREAMS, count, 1);
        }
        self.conditions.push(edit.with_constant(Op::ULt, count, most.into()))
    }

    /// Puts each emit, with its writes, under its condition. It follows the counting at once.
    pub(super) fn guard(&self, ir: &mut Ir, scratch: Scratch) -> Result<()> {
        let (mut effects, mut value) = (scratch.list::<Value>(0)?, ir.next(Value::ENTRY));
        let mut conditions = &*self.conditions;
        while let Some((&condition, later)) = conditions.split_first().filter(|_| value.is_some()) {
            let (op, next) = (ir[value].op(), ir.next(value));
            if matches!(op, Op::UrbWrite | Op::EmitVertex) {
                effects.push(value)?;
            }
            if op == Op::EmitVertex {
                only_if(ir, condition, &effects, next)?;
                effects.clear();
                conditions = later;
            }
            value = next;
        }
        Ok(())
    }
}

/// The Wii U's emulators have no cut. None is needed between points, or after the last emit.
pub(super) fn drop_idle_cuts(ir: &mut Ir) {
    let makes_points = ir.info().modes().contains(Modes::OUTPUT_POINTS);
    let (mut value, mut loops, mut is_after_last) = (ir.prev(Value::NONE), 0u32, true);
    while value != Value::ENTRY {
        let earlier = ir.prev(value);
        match ir[value].op() {
            Op::Exit => loops += 1,
            Op::Loop => loops -= 1,
            Op::EmitVertex => is_after_last = false,
            Op::EndPrimitive if makes_points || (is_after_last && loops == 0) => ir.remove(value),
            _ => {}
        }
        value = earlier;
    }
}

/// Moves `effects` to just before `next`, into an if unless the condition is a constant.
fn only_if(ir: &mut Ir, condition: Value, effects: &[Value], next: Value) -> Result<()> {
    if let Some(holds) = ir.constant(condition) {
        effects.iter().filter(|_| holds == 0).for_each(|&effect| ir.remove(effect));
        return Ok(());
    }
    ir.reserve(6)?;
    let mut add = |op, operand| ir.insert(Record::new(op, Type::VOID, [operand]), next);
    let (branch, then, taken) = (add(Op::Nop, Value::NONE)?, add(Op::Nop, Value::NONE)?, add(Op::Jump, Value::NONE)?);
    let (other, skipped, merge) = (add(Op::Else, branch)?, add(Op::Jump, Value::NONE)?, add(Op::Merge, branch)?);
    ir.overwrite(branch, Record::new(Op::Branch, Type::VOID, [condition, then, other, merge]));
    ir.overwrite(then, Record::new(Op::Block, Type::VOID, []));
    ir[taken].set_target(merge);
    ir.overwrite(skipped, Record::new(Op::Jump, Type::VOID, [merge]).with_immediate(1));
    effects.iter().for_each(|&effect| ir.move_range(effect, effect, taken));
    Ok(())
}
