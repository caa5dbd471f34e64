//! The four ray-tracing regions, and the traversal unit and the caller as a lowered shader sees them.
//!
//! Whatever nobody has written is undefined. An access outside the invocation's own record is a fault. A call undefines
//! every register, the asynchronous stack and the software stack above the hot zone's offset.

use std::ops::Range;

use shaderkiln::internal::invalid;
use shaderkiln::ir::{Declaration, Op, Space, Stage, Type, Value, VariableFlags};

use super::Scalar;
use super::layouts::{CHUNK, Field, header, hit, hot_zone, instance, ray, stack};
use super::memory::Memory;
use super::rays::is_incoming;
use super::scene::{Hit, INSTANCES, Ray};
use super::schedule::Run;
use super::thread::Components;
use crate::Result;
use crate::declaration::built_in;
use crate::operands::{self, Access, Traverse};
use crate::{Binding, Contents};

const FAULT: shaderkiln::Error = invalid("an access lies outside the invocation's own record of a ray-tracing region");
const STACK_BYTES: u64 = 1 << 25;
/// The chunk at which the caller keeps the payload. A chunk of its own follows it.
const PAYLOAD_CHUNK: u32 = 3;
/// The address of the instances, and the bytes from one to the next.
pub(super) const INSTANCE_ADDRESS: u64 = 0x6 << 60;
const INSTANCE_STRIDE: u32 = 128;

#[derive(Default)]
pub(super) struct Regions {
    pub software_stack: Memory,
    pub instances: Memory,
    /// In bytes of the software stack.
    incoming: Range<u64>,
    frame: u64,
}

fn bytes_of(chunks: Scalar) -> u64 {
    chunks.bits * u64::from(CHUNK)
}

/// The bytes of a variable's memory.
pub(super) fn extent(variable: &Declaration) -> u32 {
    let bytes = variable.bytes;
    if variable.flags.intersects(VariableFlags::PADDED) {
        bytes.checked_next_multiple_of(CHUNK).unwrap_or(bytes)
    } else {
        bytes
    }
}

/// Whether it is placed in the ray's stack, rather than having memory of its own.
pub(super) fn is_placed(variable: &Declaration) -> bool {
    variable.space == Space::SoftwareStack && variable.flags.intersects(VariableFlags::ELEMENTS)
}

fn put(memory: &mut Memory, place: u32, words: &[u32]) {
    memory.paste(place.into(), &Memory::from_words(words));
}

fn get(memory: &Memory, place: u32, ty: Type) -> Result<Scalar> {
    memory.read(place.into(), ty).ok_or(FAULT)
}

fn instance_address(id: u32) -> Scalar {
    Scalar::defined(INSTANCE_ADDRESS + u64::from(id * INSTANCE_STRIDE))
}

fn read_ray(record: &Memory, integers: &[u32]) -> Result<Ray> {
    let all =
        |places: &[u32]| places.iter().map(|place| get(record, stack::RAY + place, Type::I32)).collect::<Result<_>>();
    let structure = get(record, stack::RAY + ray::STRUCTURE, Type::I64)?;
    Ok(Ray { structure, integers: all(integers)?, floats: all(ray::FLOATS)? })
}

fn write_candidate(record: &mut Memory, found: &Hit) {
    let kind = hit::kind(found.is_box, found.is_front, found.is_opaque);
    record.write((stack::CANDIDATE + hit::T).into(), Type::F32, found.t);
    record.write((stack::CANDIDATE + hit::INSTANCE).into(), Type::I64, instance_address(found.instance));
    put(record, stack::CANDIDATE + hit::BARYCENTRICS, &found.barycentrics);
    put(record, stack::CANDIDATE + hit::KIND, &[kind]);
    put(record, stack::CANDIDATE + hit::PRIMITIVE, &[found.primitive]);
    put(record, stack::CANDIDATE + hit::GEOMETRY, &[found.geometry]);
    put(record, stack::CANDIDATE_RAY + ray::ORIGIN, &found.origin);
    put(record, stack::CANDIDATE_RAY + ray::DIRECTION, &found.direction);
}

impl Run<'_> {
    /// The invocation's record of the hot zone or the asynchronous stack, if the shader declares it.
    fn record(&mut self, space: Space) -> Result<Option<&mut Memory>> {
        self.find_variable(|variable| variable.space == space).map(|value| self.local(0, value)).transpose()
    }

    fn stack_offset(&mut self) -> Result<Scalar> {
        get(self.record(Space::HotZone)?.ok_or(FAULT)?, hot_zone::STACK_OFFSET, Type::I32)
    }

    /// Does what the caller and the traversal unit do before a ray-tracing shader starts.
    pub(super) fn enter_regions(&mut self) -> Result<()> {
        let ir = self.shader.ir;
        let mut frame = 0;
        if ir.stage() != Stage::RayGeneration {
            let payload = self.find_variable(is_incoming).map(|value| self.local(0, value).cloned()).transpose()?;
            let payload = payload.unwrap_or_default();
            let end = PAYLOAD_CHUNK + (payload.len() as u32).div_ceil(CHUNK);
            frame = end + 1;
            let Regions { software_stack, incoming, .. } = &mut self.regions;
            *incoming = u64::from(PAYLOAD_CHUNK * CHUNK)..u64::from(end * CHUNK);
            software_stack.grow(((frame + 1) * CHUNK).into(), false);
            software_stack.paste(incoming.start, &payload);
            put(software_stack, frame * CHUNK + header::PAYLOAD, &[PAYLOAD_CHUNK]);
        }
        self.regions.frame = (frame * CHUNK).into();
        self.place(Field::HotZone(hot_zone::STACK_OFFSET), &Memory::from_words(&[frame]))?;
        for (value, variable) in ir.declarations() {
            let field = match built_in(&variable) {
                Some(built_in) => Field::of_built_in(ir.stage(), built_in),
                None => (variable.space == Space::HitAttribute).then_some(Field::Stack(stack::ATTRIBUTES)),
            };
            if let Some(field) = field {
                let contents = self.local(0, value)?.clone();
                self.place(field, &contents)?;
            }
        }
        Ok(())
    }

    fn place(&mut self, field: Field, contents: &Memory) -> Result<()> {
        match field {
            Field::HotZone(place) => self.record(Space::HotZone)?.map(|zone| zone.paste(place.into(), contents)),
            Field::Stack(place) => self.record(Space::AsyncStack)?.map(|stack| stack.paste(place.into(), contents)),
            Field::Instance { pointer, offset } => {
                self.record(Space::AsyncStack)?
                    .map(|stack| stack.write(pointer.into(), Type::I64, instance_address(0)));
                self.instances().paste(offset.into(), contents);
                None
            }
        };
        Ok(())
    }

    /// Makes the instances' records on first use.
    fn instances(&mut self) -> &mut Memory {
        if self.regions.instances.len() == 0 {
            let mut all = Memory::zeros((INSTANCES * INSTANCE_STRIDE) as usize, false);
            for id in 1..INSTANCES {
                let (made, start) = (self.instance(id), id * INSTANCE_STRIDE);
                put(&mut all, start + instance::OBJECT_TO_WORLD, &made.object_to_world);
                put(&mut all, start + instance::WORLD_TO_OBJECT, &made.world_to_object);
                put(&mut all, start + instance::ID, &[id]);
                put(&mut all, start + instance::CUSTOM_INDEX, &[made.custom_index]);
                put(&mut all, start + instance::RECORD_OFFSET, &[made.record_offset]);
            }
            self.regions.instances = all;
        }
        &mut self.regions.instances
    }

    /// Takes the payload back from a lowered shader, which must have given up its frame.
    pub(super) fn leave_regions(&mut self) -> Result<()> {
        if self.find_variable(is_placed).is_none() || self.shader.ir.stage() == Stage::RayGeneration {
            return Ok(());
        } else if self.record(Space::HotZone)?.is_some() && bytes_of(self.stack_offset()?) != self.regions.frame {
            return Err(invalid("the shader ends without giving back its frame"));
        }
        if let Some(payload) = self.find_variable(is_incoming) {
            let bytes = self.local(0, payload)?.len();
            *self.local(0, payload)? = self.regions.software_stack.part(self.regions.incoming.start, bytes);
        }
        Ok(())
    }

    /// Faults unless the load, store or atomic operation `at`, which is in a region, stays inside its record.
    pub(super) fn check_record(&mut self, thread: usize, at: Value) -> Result<()> {
        let (ir, Access { base, offset, data }) = (self.shader.ir, operands::access(self.shader.ir, at));
        let (variable, element, offset) =
            (ir.declaration(base), self.scalar(thread, base), self.scalar(thread, offset));
        let end = offset.bits + u64::from(ir[if ir[at].op() == Op::Store { data } else { at }].ty().bytes());
        let mut is_inside = end <= extent(&variable).into();
        if is_placed(&variable) {
            let (Regions { incoming, frame, .. }, start) = (&self.regions, bytes_of(element));
            let is_within = |range: Range<u64>| range.start <= start && start + end <= range.end;
            is_inside &= is_within(incoming.clone()) || is_within(*frame..STACK_BYTES);
            self.regions.software_stack.grow(if is_inside { start + end } else { 0 }, false);
        } else if variable.flags.intersects(VariableFlags::ELEMENTS) {
            is_inside &= element.bits < variable.elements.into();
        }
        let is_open = !offset.is_defined() || self.threads[thread].is_lost;
        if is_inside || is_open { Ok(()) } else { Err(FAULT) }
    }

    pub(super) fn traverse(&mut self, thread: usize, at: Value) -> Result<Components> {
        let (op, Traverse { record: base, payload }) =
            (self.shader.ir[at].traversal(), operands::traverse(self.shader.ir, at));
        if matches!(op, Op::TraceRay | Op::ExecuteCallable) {
            return self.run_callee(thread, op, base, payload).map(|()| Components::new());
        }
        let mut record = self.local(thread, base)?.clone();
        let result =
            if op == Op::QueryProceed { self.step_query(&mut record)? } else { self.test_report(&mut record)? };
        *self.local(thread, base)? = record;
        Ok(Components::from_iter([Scalar::defined(result)]))
    }

    fn step_query(&mut self, record: &mut Memory) -> Result<bool> {
        let (step, is_terminated) =
            (get(record, stack::STATE, Type::I32)?, get(record, stack::IS_TERMINATED, Type::I32)?);
        let found = self.proceed(&read_ray(record, ray::QUERY_INTEGERS)?, step.bits as u32, is_terminated.bits != 0);
        put(record, stack::STATE, &[(step.bits as u32).wrapping_add(1)]);
        record.paste(stack::CANDIDATE.into(), &Memory::zeros(hit::BYTES as usize, false));
        self.instances();
        Ok(found.inspect(|found| write_candidate(record, found)).is_some())
    }

    fn test_report(&mut self, record: &mut Memory) -> Result<bool> {
        let [t, kind] = [hit::T, hit::KIND].map(|place| get(record, stack::CANDIDATE + place, Type::I32));
        let bytes = self.hit_attributes().map_or(0, |value| self.shader.ir.declaration(value).bytes);
        let is_accepted = self.report(t?, kind?, &record.part(stack::ATTRIBUTES.into(), bytes.into()));
        if is_accepted {
            record.write((stack::COMMITTED + hit::T).into(), Type::F32, t?);
        }
        Ok(is_accepted)
    }

    /// The callee finds its frame through the hot zone, and the payload through that frame's header.
    fn run_callee(&mut self, thread: usize, op: Op, record: Value, payload: Value) -> Result<()> {
        let (frame, bytes) = (bytes_of(self.stack_offset()?), self.shader.ir.declaration(payload).bytes.into());
        let head = self.regions.software_stack.part(frame, CHUNK.into());
        let place = get(&head, header::PAYLOAD, Type::I32)?;
        if !place.is_defined() || place != self.scalar(thread, payload) || bytes_of(place) + bytes > frame {
            return Err(invalid("the callee's header does not lead to the payload"));
        }
        let arguments = match op {
            Op::TraceRay => read_ray(self.local(thread, record)?, ray::TRACE_INTEGERS)?.words(),
            _ => vec![get(&head, header::RECORD, Type::I32)?.word(Type::I32)],
        };
        let returned = self.call(op, arguments, payload, &self.regions.software_stack.part(bytes_of(place), bytes));
        self.regions.software_stack = self.regions.software_stack.part(0, frame);
        self.regions.software_stack.paste(bytes_of(place), &returned);
        if op == Op::TraceRay {
            let stack = self.local(thread, record)?;
            *stack = Memory::zeros(stack.len() as usize, false);
        }
        self.threads[thread].forget_values(self.shader);
        Ok(())
    }

    /// Puts memory that only lowered shaders have into the outcome.
    pub(super) fn keep_for_comparison(&mut self, space: Space, number: u32, element: u32, memory: &Memory) {
        let at = Binding { set: space as u32, binding: number, element };
        self.outcome.lowered.push(Contents { at, words: memory.words().map(|(word, _)| word).collect() });
    }

    /// Keeps the first thread's records. A variable is known by its number among those in regions.
    pub(super) fn keep_records(&mut self) {
        let (ir, locals) = (self.shader.ir, std::mem::take(&mut self.locals));
        let records = ir.declarations().filter(|(_, variable)| variable.space.is_region());
        for (number, (value, variable)) in (0..).zip(records) {
            for (local, memory) in
                locals.iter().filter(|(local, _)| local.variable == value.id() && local.owner == Some(0))
            {
                self.keep_for_comparison(variable.space, number, local.element, memory);
            }
        }
    }
}
