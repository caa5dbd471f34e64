//! Moves ray-tracing storage to the four regions, and turns what works on it into loads, stores and `Traverse`.
//!
//! Incoming payloads, hit attributes and built-ins stay declared, as the shader's interface.
//! Needs: no value that outlives a call. Gives: lowered calls.
//! Cost: three walks. Out of room: nothing has changed.

mod places;
mod queries;

use super::epochs;
use super::ray_layout::{self, Field, header, hit, ray, stack};
use crate::analysis::CHUNK;
use crate::arena::{Scratch, Table};
use crate::error::{Error, Result};
use crate::ir::views::Memory;
use crate::ir::{Ir, Op, Record, Space, Stage, Type, Value, Variable, VariableFlags};
use crate::passes::memory::Edit;
use crate::passes::{Changed, Context, Step};
use crate::{MemoryOptions, Passes};
use places::in_software_stack;

const DWORD: u32 = Type::I32.bytes();
const MAX_FRAME_BYTES: u32 = 1 << 24;

/// What an old variable has become.
#[derive(Clone, Copy, Default)]
struct Moved {
    variable: Value,
    /// Its place in this shader's frame, unless it lies in the caller's.
    chunk: Option<u32>,
    /// Its latest `Element`, and the epoch that this is in.
    element: Value,
    epoch: Value,
}

struct Lowering<'l, 'b, 'a, 's> {
    edit: &'l mut Edit<'b, 'a, 's>,
    options: MemoryOptions,
    epochs: Table<'s, Value>,
    moved: Table<'s, Moved>,
    /// For each epoch that needs it, where the frame starts.
    frames: Table<'s, Value>,
    frame_chunks: u32,
    /// Declared on first use.
    hot_zone: Value,
    async_stack: Value,
    header: Value,
}

fn is_in_software_stack(space: Space) -> bool {
    matches!(space, Space::Payload | Space::CallableData | Space::IncomingPayload | Space::IncomingCallableData)
}

/// Where a variable of the interface lies, if not in the software stack.
fn field_of(ir: &Ir, variable: Value) -> Option<Field> {
    match ir.variable(variable).space() {
        Space::HitAttribute => Some(Field::Stack(stack::ATTRIBUTES)),
        Space::Input => ray_layout::built_in(ir.stage(), ir.variable(variable).built_in()?),
        _ => None,
    }
}

fn needs_lowering(ir: &Ir, value: Value) -> bool {
    let record = &ir[value];
    match record.op() {
        Op::Load | Op::Store | Op::Atomic => {
            is_in_software_stack(record.access().space()) || field_of(ir, record.base()).is_some()
        }
        Op::Element => ir.variable(record.array()).space() == Space::RayQuery,
        op => op.is_query() || matches!(op, Op::TraceRay | Op::ExecuteCallable | Op::ReportIntersection),
    }
}

pub(crate) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (ir, options) = (&mut *cx.ir, cx.options.memory);
    if !ir.body().any(|value| needs_lowering(ir, value)) {
        return Ok(Changed::No);
    } else if let Some((region, _)) = ir.variables().find(|(_, variable)| variable.space().is_region()) {
        return Err(Error::unsupported("lowering a shader that has ray-tracing regions of its own").at(region.place()));
    }
    Edit::run(ir, scratch, |edit, scratch| {
        let (count, none) = (edit.ir.record_count(), Value::NONE);
        let (epochs, moved, frames) =
            (epochs::find(edit.ir, scratch)?, scratch.table(count, Moved::default())?, scratch.table(count, none)?);
        let frame_chunks = u32::from(edit.ir.stage() != Stage::RayGeneration);
        let mut lowering = Lowering {
            edit,
            options,
            epochs,
            moved,
            frames,
            frame_chunks,
            hot_zone: none,
            async_stack: none,
            header: none,
        };
        lowering.move_variables()?;
        lowering.lower_all()
    })
}

impl Lowering<'_, '_, '_, '_> {
    fn move_variables(&mut self) -> Result<()> {
        let mut old = self.edit.ir.next(Value::NONE);
        while usize::from(old.id()) < self.moved.len() && old != Value::ENTRY {
            if self.edit.ir[old].op() == Op::Variable {
                self.move_variable(old).map_err(|error| error.at(old.place()))?;
            }
            old = self.edit.ir.next(old);
        }
        Ok(())
    }

    fn move_variable(&mut self, old: Value) -> Result<()> {
        let (mut variable, name, layout) =
            (*self.edit.ir.variable(old), self.edit.ir[old].name(), self.edit.ir[old].layout());
        let (space, bytes) = (variable.space(), variable.bytes.get());
        if space == Space::RayQuery {
            (variable.space, variable.bytes) = (Space::SyncStack as u8, stack::BYTES.into());
        } else if is_in_software_stack(space) && !variable.is(VariableFlags::ELEMENTS) {
            variable = Variable { ty: variable.ty, ..in_software_stack(bytes) };
        } else if space == Space::HitAttribute && bytes > stack::ATTRIBUTE_BYTES {
            return Err(Error::limit(stack::ATTRIBUTE_BYTES, "bytes of hit attributes"));
        } else if variable.is(VariableFlags::ELEMENTS)
            && (is_in_software_stack(space) || field_of(self.edit.ir, old).is_some())
        {
            return Err(Error::unsupported("an array of payloads, hit attributes or ray built-ins"));
        } else {
            return Ok(());
        }
        self.moved[old].variable = self.edit.ir.declare_variable(&variable, name, layout)?;
        if matches!(space, Space::Payload | Space::CallableData) {
            self.moved[old].chunk = Some(self.frame_chunks);
            self.frame_chunks += bytes.div_ceil(CHUNK);
        }
        if matches!(space, Space::Payload | Space::CallableData | Space::RayQuery) {
            self.edit.remove(old);
        }
        let fits = self.frame_chunks <= MAX_FRAME_BYTES / CHUNK;
        if fits { Ok(()) } else { Err(Error::limit(MAX_FRAME_BYTES, "bytes in a frame of the software stack")) }
    }

    /// A shader that calls claims its frame at the entry, and gives it back at the end.
    fn lower_all(&mut self) -> Result<()> {
        let (first, last) = (self.edit.ir.next(Value::ENTRY), self.edit.ir.prev(Value::NONE));
        let calls = self.edit.ir.body().any(|value| self.edit.ir[value].is_call());
        self.epochs[Value::ENTRY] = first;
        if calls {
            self.edit.cursor = first;
            self.set_stack_offset(first, self.frame_chunks);
        }
        let mut value = first;
        while value != last {
            if needs_lowering(self.edit.ir, value) {
                self.edit.cursor = value;
                let result = self.lower(value)?;
                self.edit.replace(value, result);
                self.edit.status()?;
            }
            // New instructions only ever go before the old one.
            value = self.edit.ir.next(value);
        }
        if calls && self.edit.ir.stage() != Stage::RayGeneration {
            self.edit.cursor = last;
            self.set_stack_offset(self.epochs[last], 0);
        }
        Ok(())
    }

    /// Gives the result, if it has one.
    fn lower(&mut self, value: Value) -> Result<Value> {
        let (record, epoch) = (self.edit.ir[value], self.epochs[value]);
        let [first, second, ..] = [0, 1].map(|index| self.edit.ir.operand(value, index));
        Ok(match record.op() {
            Op::Atomic => return Err(Error::unsupported("an atomic operation on a payload or a hit attribute")),
            Op::Load | Op::Store => self.access(&record, epoch),
            Op::Element => Value::NONE,
            Op::TraceRay => {
                let (payload, zero) =
                    (self.edit.ir.operands(value).last().copied().unwrap_or_default(), self.edit.i32(0));
                let (_, payload) = self.pass(payload, zero, epoch);
                let record = self.async_stack();
                self.store_ray(record, value, 0, ray::INTEGERS.len());
                self.traverse(Op::TraceRay, Type::VOID, [record, payload])
            }
            Op::ExecuteCallable => {
                let (header, data) = self.pass(second, first, epoch);
                self.traverse(Op::ExecuteCallable, Type::VOID, [header, data])
            }
            Op::ReportIntersection => {
                let record = self.async_stack();
                self.store(record, stack::CANDIDATE + hit::T, first);
                self.store(record, stack::CANDIDATE + hit::KIND, second);
                self.traverse(Op::ReportIntersection, Type::BOOL, [record])
            }
            _ => self.query(value),
        })
    }

    fn access(&mut self, record: &Record, epoch: Value) -> Value {
        let Memory { base: variable, offset, data } = record.memory();
        let (base, start) = match field_of(self.edit.ir, variable) {
            Some(field @ Field::HotZone(_)) => self.locate(Value::NONE, field),
            Some(field) => {
                let record = self.async_stack();
                self.locate(record, field)
            }
            None => (self.element(variable, epoch), 0),
        };
        let offset = self.edit.with_constant(Op::IAdd, offset, start.into());
        let access = self.attributes(record.op(), base, record.access().alignment() | start, record.access().flags());
        if record.op() == Op::Load {
            return self.edit.load(record.ty(), base, offset, access);
        }
        self.edit.store(base, offset, data, access);
        Value::NONE
    }

    /// Writes the header of the frame that a call is about to open, and gives it and the payload.
    fn pass(&mut self, payload: Value, record: Value, epoch: Value) -> (Value, Value) {
        let (payload, header) = (self.element(payload, epoch), self.header(epoch, self.frame_chunks));
        self.store(header, header::PAYLOAD, self.edit.ir[payload].index());
        self.store(header, header::RECORD, record);
        (header, payload)
    }

    fn traverse<const N: usize>(&mut self, op: Op, ty: Type, operands: [Value; N]) -> Value {
        let result = self.edit.append(Record::new(Op::Traverse, ty, operands).with_immediate(op as u16));
        if ty == Type::VOID { Value::NONE } else { result }
    }

    /// Stores the structure at operand `first` of `value`, the `integers` that follow it, and the floats after them.
    fn store_ray(&mut self, record: Value, value: Value, first: usize, integers: usize) {
        let mut address = self.edit.ir.operand(value, first);
        if self.edit.ty(address) != Type::I64 {
            address = self.edit.append(Record::new(Op::StructureAddress, Type::I64, [address]));
        }
        let mut dwords = [self.edit.i32(0); (ray::BYTES / DWORD) as usize];
        let mut put = |place: u32, dword| dwords.get_mut((place / DWORD) as usize).map(|to| *to = dword);
        put(ray::STRUCTURE, self.edit.dword(address, false));
        put(ray::STRUCTURE + DWORD, self.edit.dword(address, true));
        for (operand, &place) in (first + 1..).zip(ray::INTEGERS.iter().take(integers).chain(&ray::FLOATS)) {
            put(place, self.edit.retype(self.edit.ir.operand(value, operand), Type::I32));
        }
        let ray = self.edit.vector(&dwords);
        self.store(record, stack::RAY, ray);
    }
}
