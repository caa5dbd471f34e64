//! Loads, stores and atomic operations.
//!
//! Outside a variable or a buffer, a load gives an unspecified zero, and a store leaves the whole outcome unspecified.

use shaderkiln::internal::invalid;
use shaderkiln::ir::{AtomicOp, Op, Record, Space, Type, Value, VariableFlags};

use super::layouts::CHUNK;
use super::memory::Memory;
use super::regions::{INSTANCE_ADDRESS, extent, is_placed};
use super::schedule::{Local, Run};
use super::thread::Components;
use super::{Arithmetic, Scalar, arithmetic};
use crate::Binding;
use crate::Result;
use crate::operands::{self, Access};

const OUTSIDE: Scalar = Scalar { bits: 0, undefined: u64::MAX };

/// Where an access starts.
struct Target<'t> {
    /// None for a buffer that is not bound, which reads as zeros.
    memory: Option<&'t mut Memory>,
    offset: u64,
    /// Whether the shader defines the address.
    is_defined: bool,
    /// Whether it goes round at the end of its memory, and whether going past that end is defined.
    repeats: bool,
    is_robust: bool,
}

impl Target<'_> {
    fn place(&self, component: usize, ty: Type) -> u64 {
        let place = self.offset + component as u64 * u64::from(ty.bytes());
        self.memory.as_ref().filter(|_| self.repeats).map_or(place, |memory| place % memory.len())
    }

    fn read(&self, component: usize, ty: Type) -> Scalar {
        let Some(memory) = &self.memory else { return Scalar::defined(0u32).provided(self.is_defined) };
        let place = self.place(component, ty);
        let checked = || {
            let bytes = checked_bytes(place, ty).map(|place| memory.read(place, Type::I8).unwrap_or_default());
            bytes.rfold(Scalar::default(), |high, low| Scalar {
                bits: high.bits << 8 | low.bits,
                undefined: high.undefined << 8 | low.undefined,
            })
        };
        memory
            .read(place, ty)
            .unwrap_or_else(|| if self.is_robust { checked() } else { OUTSIDE })
            .provided(self.is_defined)
    }

    /// Says whether the effect is specified.
    fn write(&mut self, component: usize, ty: Type, value: Scalar) -> bool {
        let place = self.place(component, ty);
        let Some(memory) = &mut self.memory else { return self.is_defined };
        let is_inside = memory.write(place, ty, value);
        if !is_inside && self.is_robust {
            for (place, shift) in checked_bytes(place, ty).zip((0..).step_by(8)) {
                memory.write(
                    place,
                    Type::I8,
                    Scalar { bits: value.bits >> shift, undefined: value.undefined >> shift },
                );
            }
        }
        (is_inside || self.is_robust) && self.is_defined
    }
}

/// Under robust access each byte is checked by itself, at its 32-bit offset. Buffers are whole dwords.
fn checked_bytes(place: u64, ty: Type) -> impl DoubleEndedIterator<Item = u64> {
    (0..ty.bytes()).map(move |byte| (place as u32).wrapping_add(byte).into())
}

impl Run<'_> {
    /// Where a variable, or an element of one, is bound.
    pub(super) fn binding(&self, thread: usize, resource: Value) -> Binding {
        let variable = self.shader.ir.declaration(resource);
        Binding { set: variable.set, binding: variable.binding, element: self.scalar(thread, resource).bits as u32 }
    }

    fn target(&mut self, thread: usize, base: Value, offset: Value) -> Result<Target<'_>> {
        let (ir, buffers) = (self.shader.ir, &self.invocation.buffers);
        let (start, offset) = (self.scalar(thread, base), self.scalar(thread, offset));
        let (is_defined, mut offset) = (start.is_defined() && offset.is_defined(), offset.bits);
        let (space, address, mut repeats) = (ir.declaration(base).space, start.bits.wrapping_add(offset), false);
        let is_robust = self.shader.robust_buffer_access && matches!(space, Space::Uniform | Space::Global);
        let memory = match space {
            _ if ir[base].ty() == Type::I64
                && address.wrapping_sub(INSTANCE_ADDRESS) < self.regions.instances.len() =>
            {
                offset = address - INSTANCE_ADDRESS;
                Some(&mut self.regions.instances)
            }
            _ if ir[base].ty() == Type::I64 && !is_defined => None,
            _ if ir[base].ty() == Type::I64 => {
                let found = buffers.iter().zip(&mut self.buffers).find_map(|(buffer, memory)| {
                    let within = address.wrapping_sub(buffer.address?);
                    let within = if buffer.repeats { within.checked_rem(memory.len())? } else { within };
                    (within < memory.len()).then_some((within, buffer.repeats, memory))
                });
                let (within, goes_round, memory) =
                    found.ok_or(invalid("an address lies in none of the case's buffers"))?;
                (offset, repeats) = (within, goes_round);
                Some(memory)
            }
            Space::Global if ir.declaration(base).flags.contains(VariableFlags::COUNTER) => {
                let (counter, at) = (ir.declaration(base), self.binding(thread, base));
                offset += u64::from(counter.location) + u64::from(counter.bytes) * u64::from(at.element);
                let found = buffers.iter().position(|buffer| buffer.at == Binding { element: 0, ..at });
                found.filter(|_| at.element < counter.elements.max(1)).map(|index| &mut self.buffers[index])
            }
            Space::Uniform | Space::Global => {
                let at = self.binding(thread, base);
                let given = buffers.iter().position(|buffer| buffer.at == at).map(|index| &mut self.buffers[index]);
                given.or_else(|| self.initial_blocks.get_mut(&at).filter(|_| space == Space::Uniform))
            }
            Space::PushConstant => Some(&mut self.push_constants).filter(|memory| memory.len() != 0),
            _ if is_placed(&ir.declaration(base)) => {
                offset += start.bits * u64::from(CHUNK);
                Some(&mut self.regions.software_stack)
            }
            _ => Some(self.local(thread, base)?),
        };
        Ok(Target { memory, offset, is_defined, repeats, is_robust })
    }

    pub(super) fn local(&mut self, thread: usize, base: Value) -> Result<&mut Memory> {
        let ir = self.shader.ir;
        let (variable, element) = (ir.declaration(base), self.scalar(thread, base).bits as u32);
        // The outputs of a group are those of a patch, unless it is a quad.
        let is_shared = matches!(variable.space, Space::Shared | Space::TaskPayload)
            || (variable.space == Space::Output && !self.is_quad());
        let local = Local { variable: ir.root(base).id(), element, owner: (!is_shared).then_some(thread) };
        if !self.locals.contains_key(&local) {
            self.count_local_bytes(variable.bytes.max(size_of::<Local>() as u32))?;
            let memory = match variable.space {
                Space::Input => self.input(thread, &variable, element, [0.0; 2]),
                space => Memory::zeros(
                    extent(&variable) as usize,
                    space == Space::Private && !variable.flags.intersects(VariableFlags::UNSET),
                ),
            };
            self.locals.insert(local, memory);
        }
        Ok(self.locals.entry(local).or_default())
    }

    pub(super) fn access(&mut self, thread: usize, at: Value) -> Result<Components> {
        let (ir, mode) = (self.shader.ir, self.shader.arithmetic);
        let record = &ir[at];
        let Access { base, offset, data } = operands::access(ir, at);
        let (ty, data_ty) = (record.ty(), ir[data].ty().scalar());
        let data: Components = self.components(thread, data).iter().copied().collect();
        let has_effect = !self.threads[thread].is_helper
            || record.access().space() == Space::Private
            || record.access().space().is_region();
        if record.op() != Op::BufferSize && record.access().space().is_region() {
            self.check_record(thread, at)?;
        }
        if record.op() != Op::BufferSize && ir[base].ty() != Type::I64 {
            let variable = ir.declaration(base);
            let start = self.scalar(thread, offset).bits + 4 * u64::from(variable.component);
            let is_past_block = matches!(variable.space, Space::Uniform | Space::PushConstant)
                && start + u64::from(ty.bytes()) > variable.bytes.into();
            self.outcome.breaks_a_claim |= is_past_block || !start.is_multiple_of(record.access().alignment().into());
        }
        let mut target = self.target(thread, base, offset)?;
        let (mut result, mut is_specified) = (Components::new(), true);
        match record.op() {
            Op::BufferSize => result.extend([Scalar::defined(target.memory.map_or(0, |memory| memory.len()))]),
            Op::Load => result.extend((0..ty.lanes()).map(|component| target.read(component, ty.scalar()))),
            Op::Atomic => {
                let old = target.read(0, ty);
                result.extend([old.provided(has_effect)]);
                is_specified = !has_effect || target.write(0, ty, atomic(mode, record, old, &data));
            }
            _ if has_effect || record.access().space() == Space::Output => {
                data.iter()
                    .enumerate()
                    .for_each(|(component, &value)| is_specified &= target.write(component, data_ty, value));
            }
            _ => {}
        }
        if !is_specified {
            self.lose(thread);
        }
        Ok(result)
    }
}

/// What an atomic operation leaves in place of `old`.
pub(super) fn atomic(mode: Arithmetic, record: &Record, old: Scalar, data: &[Scalar]) -> Scalar {
    let apply = |op, b| arithmetic::apply(mode, op, [record.ty(); 2], old, b);
    let op = match record.atomic_op() {
        AtomicOp::Load => return old,
        AtomicOp::Exchange => return data[0],
        AtomicOp::CompareExchange => {
            let is_equal = Scalar::defined(old.bits == data[1].bits).provided(old.is_defined() && data[1].is_defined());
            return arithmetic::select(is_equal, data[0], old);
        }
        AtomicOp::Add if record.ty().is_float() => Op::FAdd,
        AtomicOp::Add => Op::IAdd,
        AtomicOp::UMin => Op::UMin,
        AtomicOp::UMax => Op::UMax,
        AtomicOp::SMin => Op::SMin,
        AtomicOp::SMax => Op::SMax,
        AtomicOp::And => Op::And,
        AtomicOp::Or => Op::Or,
        AtomicOp::Xor => Op::Xor,
        other => unreachable!("the interpreter lacks the atomic operation {other:?}"),
    };
    apply(op, data[0])
}
