//! Bases for the regions' records and the frame, and accesses through them.

use super::{Lowering, Moved};
use crate::Cached;
use crate::analysis::CHUNK;
use crate::intel::ray_layout::{Field, header, hot_zone, stack};
use crate::ir::{Access, MemoryFlags, Op, Record, Space, Type, Value, Variable, VariableFlags};
use crate::passes::memory::Edit;

pub(super) fn in_software_stack(bytes: u32) -> Variable {
    let flags = VariableFlags::ELEMENTS | VariableFlags::PADDED;
    Variable { flags: flags.bits().into(), ..Variable::new(Space::SoftwareStack, bytes) }
}

/// Declares `variable`, unless `known` has it already.
fn declare_once(edit: &mut Edit, known: &mut Value, variable: Variable) -> Value {
    if !known.is_some() {
        let declared = edit.ir.declare_variable(&variable, Value::NONE, Value::NONE);
        *known = edit.or_fail(declared);
    }
    *known
}

impl Lowering<'_, '_, '_, '_> {
    fn hot_zone(&mut self) -> Value {
        declare_once(self.edit, &mut self.hot_zone, Variable::new(Space::HotZone, hot_zone::BYTES))
    }

    pub(super) fn async_stack(&mut self) -> Value {
        let variable = Variable::new(Space::AsyncStack, stack::ATTRIBUTES + stack::ATTRIBUTE_BYTES);
        declare_once(self.edit, &mut self.async_stack, variable)
    }

    /// The base and offset of `field`, for a ray whose stack is `record`.
    pub(super) fn locate(&mut self, record: Value, field: Field) -> (Value, u32) {
        match field {
            Field::HotZone(offset) => (self.hot_zone(), offset),
            Field::Stack(offset) => (record, offset),
            Field::Instance { pointer, offset } => (self.load(Type::I64, record, pointer), offset),
        }
    }

    fn at_start_of(&mut self, epoch: Value, build: impl FnOnce(&mut Self) -> Value) -> Value {
        let cursor = core::mem::replace(&mut self.edit.cursor, epoch);
        let value = build(self);
        self.edit.cursor = cursor;
        value
    }

    /// The place of chunk `chunk` of the frame. After the entry, the hot zone has the frame's end.
    fn in_frame(&mut self, epoch: Value, chunk: u32) -> Value {
        if !self.frames[epoch].is_some() {
            self.frames[epoch] = self.at_start_of(epoch, |this| {
                let hot_zone = this.hot_zone();
                let offset = this.load(Type::I32, hot_zone, hot_zone::STACK_OFFSET);
                let claimed = if epoch == this.epochs[Value::ENTRY] { 0 } else { this.frame_chunks };
                this.edit.with_constant(Op::ISub, offset, claimed.into())
            });
        }
        self.edit.with_constant(Op::IAdd, self.frames[epoch], chunk.into())
    }

    pub(super) fn set_stack_offset(&mut self, epoch: Value, chunk: u32) {
        let (offset, hot_zone) = (self.in_frame(epoch, chunk), self.hot_zone());
        self.store(hot_zone, hot_zone::STACK_OFFSET, offset);
    }

    pub(super) fn header(&mut self, epoch: Value, chunk: u32) -> Value {
        let header = declare_once(self.edit, &mut self.header, in_software_stack(header::BYTES));
        let place = self.in_frame(epoch, chunk);
        self.edit.append(Record::new(Op::Element, Type::VOID, [header, place]))
    }

    /// What stands for a payload in `epoch`.
    pub(super) fn element(&mut self, old: Value, epoch: Value) -> Value {
        let Moved { variable, chunk, .. } = self.moved[old];
        if self.moved[old].epoch != epoch {
            let element = self.at_start_of(epoch, |this| {
                let place = match chunk {
                    Some(chunk) => this.in_frame(epoch, chunk),
                    None => {
                        let header = this.header(epoch, 0);
                        this.load(Type::I32, header, header::PAYLOAD)
                    }
                };
                this.edit.append(Record::new(Op::Element, Type::VOID, [variable, place]))
            });
            self.moved[old] = Moved { variable, chunk, element, epoch };
        }
        self.moved[old].element
    }

    /// Those of a load or store through `base`, with its region's cache policy. Every base is aligned to a chunk.
    pub(super) fn attributes(&self, op: Op, base: Value, alignment: u32, mut flags: MemoryFlags) -> Access {
        let space = if self.edit.ty(base) == Type::I64 { Space::Global } else { self.edit.ir.variable(base).space() };
        let needed = if op == Op::Load { Cached::LOADS } else { Cached::STORES };
        if self.options.policy(space).is_some_and(|cached| !cached.contains(needed)) {
            flags |= MemoryFlags::L1_UNCACHED;
        }
        Access::new(space, alignment | CHUNK, flags)
    }

    pub(super) fn load(&mut self, ty: Type, base: Value, place: u32) -> Value {
        let (access, offset) = (self.attributes(Op::Load, base, place, MemoryFlags::empty()), self.edit.i32(place));
        self.edit.load(ty, base, offset, access)
    }

    pub(super) fn store(&mut self, base: Value, place: u32, value: Value) {
        let (access, offset) = (self.attributes(Op::Store, base, place, MemoryFlags::empty()), self.edit.i32(place));
        self.edit.store(base, offset, value, access);
    }
}
