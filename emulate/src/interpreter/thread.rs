//! One thread's state, its way through the blocks, and the instructions that need nothing else.

use shaderkiln::internal::float::to_f64;
use shaderkiln::internal::{OpTable, Traits, unsupported};
use shaderkiln::ir::{FastMath, Ir, MemoryFlags, Op, Space, Stage, Type, Value};
use spirv::BuiltIn;

use super::mask;
use super::schedule::Run;
use super::{Interpreter, Scalar, arithmetic};
use crate::declaration::built_in;
use crate::operands::{self, Branch};
use crate::{Event, Result};

/// The immediate of a derivative that is taken within the thread's own row or column.
const FINE: u16 = 2;

/// The components of a value.
pub(super) type Components = heapless::Vec<Scalar, { Type::MAX_LANES }>;

pub(super) struct Thread {
    /// The next instruction; none once it has ended.
    pub at: Value,
    scalars: Vec<Scalar>,
    /// Whether it runs only for its neighbours' sake, and so writes no buffer or image.
    pub is_helper: bool,
    /// Whether it has turned on an unspecified value.
    pub is_lost: bool,
    /// Whether the instruction that it is at ends it.
    pub is_ending: bool,
}

impl Thread {
    pub(super) fn new(shader: &Interpreter, index: usize) -> Self {
        let is_helper = shader.ir.stage() == Stage::Fragment && index != 0;
        Self { at: Value::ENTRY, scalars: shader.initial.clone(), is_helper, is_lost: false, is_ending: false }
    }

    /// Leaves only the constants defined.
    pub(super) fn forget_values(&mut self, shader: &Interpreter) {
        self.scalars.clone_from(&shader.initial);
    }
}

impl Run<'_> {
    pub(super) fn components(&self, thread: usize, value: Value) -> &[Scalar] {
        &self.threads[thread].scalars[self.shader.slots[usize::from(value.id())]..]
            [..self.shader.ir[value].ty().lanes()]
    }

    pub(super) fn scalar(&self, thread: usize, value: Value) -> Scalar {
        self.threads[thread].scalars[self.shader.slots[usize::from(value.id())]]
    }

    pub(super) fn set(&mut self, thread: usize, value: Value, components: &[Scalar]) {
        let ty = self.shader.ir[value].ty();
        let slots = &mut self.threads[thread].scalars[self.shader.slots[usize::from(value.id())]..][..ty.lanes()];
        // An `Element` has no type, and holds its index.
        let mask = if ty == Type::VOID { u64::MAX } else { mask(ty) };
        slots.iter_mut().zip(components).for_each(|(slot, component)| *slot = component.masked(mask));
    }

    /// Whether `thread` belongs to the outcome: a pixel's neighbours do not.
    fn is_reported(&self, thread: usize) -> bool {
        thread == 0 || self.shader.ir.stage() != Stage::Fragment
    }

    /// Notes that nothing which `thread` does from here on is specified.
    pub(super) fn lose(&mut self, thread: usize) {
        self.threads[thread].is_lost = true;
        self.outcome.is_lost |= self.is_reported(thread);
    }

    /// The truth of a condition that decides what `thread` does next.
    pub(super) fn decide(&mut self, thread: usize, condition: Value) -> bool {
        let condition = self.scalar(thread, condition);
        if !condition.is_defined() {
            self.lose(thread);
        }
        condition.bits != 0
    }

    /// Moves past the instruction that has just been executed.
    pub(super) fn advance(&mut self, thread: usize) {
        let (ir, at) = (self.shader.ir, self.threads[thread].at);
        self.threads[thread].at = match ir[at].op() {
            _ if self.threads[thread].is_ending => Value::NONE,
            Op::Return => Value::NONE,
            Op::Branch => {
                let Branch { condition, then, other } = operands::branch(ir, at);
                if self.decide(thread, condition) { then } else { other }
            }
            Op::Jump => {
                let (target, edge) = (operands::only(ir, at), ir[at].immediate().into());
                let inputs: Vec<_> = ir.phis(target).map(|phi| self.scalar(thread, ir.operand(phi, edge))).collect();
                ir.phis(target).zip(inputs).for_each(|(phi, input)| self.set(thread, phi, &[input]));
                target
            }
            _ => ir.next(at),
        };
    }

    pub(super) fn execute(&mut self, thread: usize, at: Value) -> Result<()> {
        self.count_step()?;
        if self.is_reported(thread) {
            self.count(at);
        }
        let (ir, mode) = (self.shader.ir, self.shader.arithmetic);
        let (record, operands) = (&ir[at], ir.operands(at));
        let operand = |index| self.scalar(thread, ir.operand(at, index));
        let one = |scalar| Components::from_iter([scalar]);
        let result = match record.op() {
            op if op.is_any(Traits::LABEL | Traits::TERMINATOR) => return Ok(()),
            Op::Phi | Op::Barrier => return Ok(()),
            Op::Select => one(arithmetic::select(operand(0), operand(1), operand(2))),
            op if op.is(Traits::SCALAR) => {
                let result = arithmetic::apply(mode, op, [ir[operands[0]].ty(), record.ty()], operand(0), operand(1));
                let is_open = self.shader.leaves_nans_open && record.math().contains(FastMath::FINITE);
                one(result.provided(!(is_open && record.ty().is_float() && to_f64(record.ty(), result.bits).is_nan())))
            }
            Op::Dot => {
                let apply = |op, a, b| arithmetic::apply(mode, op, [record.ty(); 2], a, b);
                let products =
                    (0..operands.len() / 2).map(|term| apply(Op::FMul, operand(2 * term), operand(2 * term + 1)));
                products.reduce(|sum, product| apply(Op::FAdd, sum, product)).into_iter().collect()
            }
            Op::Fma => {
                let apply = |op, a, b| arithmetic::apply(mode, op, [record.ty(); 2], a, b);
                one(apply(Op::FAdd, apply(Op::FMul, operand(0), operand(1)), operand(2)))
            }
            Op::Vector => (0..operands.len()).map(operand).collect(),
            Op::Extract => one(self.components(thread, operands::only(ir, at))[usize::from(record.immediate())]),
            Op::Element => {
                let elements = u64::from(ir.declaration(at).elements);
                one(operand(1).provided(elements == 0 || operand(1).bits < elements))
            }
            Op::Ddx | Op::Ddy => one(self.derivative(thread, at)),
            Op::IsHelper => one(Scalar::defined(self.threads[thread].is_helper)),
            Op::Load if asks_for_helper(ir, at) => one(Scalar::defined(self.threads[thread].is_helper)),
            Op::Discard | Op::Demote => {
                self.discard(thread, at);
                return Ok(());
            }
            Op::Interpolate => self.interpolate(thread, at),
            Op::Load | Op::Store | Op::Atomic | Op::BufferSize => self.access(thread, at)?,
            Op::ImageLoad | Op::ImageStore | Op::ImageAtomic => self.access_image(thread, at),
            Op::Sample
            | Op::SampleLod
            | Op::SampleGrad
            | Op::Fetch
            | Op::Gather
            | Op::QueryLod
            | Op::ImageSize
            | Op::ImageLevels
            | Op::ImageSamples => self.read_texture(thread, at),
            Op::EmitVertex | Op::EndPrimitive => {
                self.emit(at);
                return Ok(());
            }
            Op::Subgroup => self.subgroup_operation(thread, at),
            // Every texel is resident.
            Op::Residency => one(Scalar::defined(0u32)),
            Op::IsResident => one(Scalar::defined(operand(0).bits == 0).provided(operand(0).is_defined())),
            Op::BeginInterlock | Op::EndInterlock | Op::SetMeshOutputs | Op::EmitMeshTasks => {
                return self.announce(thread, at);
            }
            Op::UrbWrite | Op::UrbRead => self.access_urb(thread, at),
            Op::TraceRay | Op::ExecuteCallable | Op::ReportIntersection | Op::IgnoreIntersection | Op::TerminateRay => {
                self.execute_ray(thread, at)?
            }
            Op::QueryInitialize
            | Op::QueryProceed
            | Op::QueryTerminate
            | Op::QueryGenerate
            | Op::QueryConfirm
            | Op::QueryGet => self.execute_query(thread, at),
            Op::StructureAddress => one(self.structure_address(thread, operands::only(ir, at))),
            Op::Traverse => self.traverse(thread, at)?,
            op => return Err(unsupported(op.name())),
        };
        self.set(thread, at, &result);
        Ok(())
    }

    fn count(&mut self, at: Value) {
        let (record, executed) = (&self.shader.ir[at], &mut self.outcome.executed);
        let op = record.op();
        let is_message = || !matches!(record.access().space(), Space::Input | Space::Output);
        executed.instructions += u64::from(!op.is(Traits::LABEL) && !matches!(op, Op::Phi | Op::Jump));
        match op {
            Op::FDiv | Op::Rcp | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => executed.divides += 1,
            Op::Sqrt | Op::Rsqrt | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos => executed.transcendentals += 1,
            Op::Load if is_message() => executed.loads += 1,
            Op::Store if is_message() => executed.stores += 1,
            _ => {}
        }
    }

    /// An instruction that a whole group runs, and whose event the first thread gives.
    fn announce(&mut self, thread: usize, at: Value) -> Result<()> {
        let ir = self.shader.ir;
        self.threads[thread].is_ending = ir[at].op() == Op::EmitMeshTasks;
        let mut words = Vec::new();
        for &operand in ir.operands(at) {
            match ir[operand].op() {
                Op::Variable => words.extend(self.local(thread, operand)?.defined_words()),
                _ => words.push(self.scalar(thread, operand).word(Type::I32)),
            }
        }
        self.outcome.events.extend((thread == 0).then(|| Event::new(ir[at].op(), words)));
        Ok(())
    }

    fn discard(&mut self, thread: usize, at: Value) {
        let record = &self.shader.ir[at];
        if self.decide(thread, operands::only(self.shader.ir, at)) {
            self.outcome.discarded |= thread == 0;
            self.threads[thread].is_helper = true;
            self.threads[thread].is_ending = record.op() == Op::Discard;
        }
    }

    /// The components of `value` in another thread of the quad. They are defined only if it is at the same instruction.
    pub(super) fn neighbour(&self, thread: usize, other: usize, value: Value) -> Components {
        let is_here = self.threads[other].at == self.threads[thread].at && !self.threads[other].is_lost;
        self.lacked_a_neighbour.update(|lacked| lacked || !is_here);
        self.components(if is_here { other } else { thread }, value)
            .iter()
            .map(|component| component.provided(is_here))
            .collect()
    }

    fn derivative(&self, thread: usize, at: Value) -> Scalar {
        let record = &self.shader.ir[at];
        let step = if record.op() == Op::Ddx { 1 } else { 2 };
        let first = if record.immediate() == FINE { thread & !step } else { 0 };
        let [near, far] =
            [first, first + step].map(|other| self.neighbour(thread, other, operands::only(self.shader.ir, at))[0]);
        arithmetic::apply(self.shader.arithmetic, Op::FSub, [record.ty(); 2], far, near)
    }
}

/// A volatile read of `HelperInvocation` sees a demotion; a plain one gives the value at the start.
fn asks_for_helper(ir: &Ir, load: Value) -> bool {
    ir.stage() == Stage::Fragment
        && ir[load].access().flags().contains(MemoryFlags::VOLATILE)
        && built_in(&ir.declaration(operands::access(ir, load).base)) == Some(BuiltIn::HelperInvocation)
}
