//! What selecting any operation needs: the operand that each value of the IR has become, and the means to make more.

use super::builder::Builder;
use super::index::IndexRegisters;
use super::resources::Resources;
use super::scratch::ScratchMemory;
use super::spill::Spills;
use super::usage::{Effects, Uses};
use super::{Job, Policy, StageTraits, require_32_bits};
use crate::analysis::Divergence;
use crate::arena::{List, Scratch, Table};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Traits, Type, Value};
use crate::r600::Target;
use crate::r600::mir::{EMPTY, NodeId, Src, Vec4};

/// What a value has become. Its type says which: for a scalar an operand, and for a vector its place in `vectors`.
#[derive(Clone, Copy)]
struct Selected(u32);

pub struct Context<'i, 's> {
    pub ir: &'i Ir<'i>,
    pub target: &'i Target<'i>,
    pub policy: &'i Policy,
    pub stage: &'i StageTraits,
    pub effects: Effects,
    pub mir: Builder<'s>,
    pub resources: Resources<'i, 's>,
    pub scratch: ScratchMemory,
    /// Only where the chip has them, and the shader a use for them.
    pub(super) index_registers: Option<IndexRegisters<'s>>,
    uses: Table<'s, Uses>,
    /// `Src::NONE` for a constant that has not been asked for yet, and for a value that is spilled.
    selected: Table<'s, Selected>,
    vectors: List<'s, Vec4>,
    spills: Option<Spills<'s>>,
}

/// What is known before the walk begins.
pub(super) struct Prepared<'s> {
    pub mir: Builder<'s>,
    pub effects: Effects,
    pub uses: Table<'s, Uses>,
    pub vectors: usize,
    pub spills: Option<Spills<'s>>,
}

impl<'i, 's> Context<'i, 's> {
    #[inline]
    pub(super) fn new(job: Job<'i>, stage: &'i StageTraits, known: Prepared<'s>, scratch: Scratch<'s>) -> Result<Self> {
        let (Job { ir, target, policy, .. }, Prepared { mir, effects, uses, vectors, spills }) = (job, known);
        let is_indexed =
            cfg!(feature = "counters") && effects.chooses_resources && mir.generation().is_evergreen_or_later();
        Ok(Self {
            index_registers: if is_indexed { Some(IndexRegisters::new(Divergence::find(ir, scratch)?)) } else { None },
            ir,
            target,
            policy,
            stage,
            effects,
            mir,
            resources: Resources::new(ir, target, stage.rats, scratch)?,
            scratch: ScratchMemory::new(target),
            uses,
            selected: scratch.table(ir.record_count(), Selected(Src::NONE.to_bits()))?,
            vectors: scratch.list(vectors)?,
            spills,
        })
    }

    /// Whether wide or narrow numbers have been brought down to dwords, whose formulas have patterns of their own.
    #[inline(always)]
    pub fn has_pairs(&self) -> bool {
        cfg!(feature = "wide") && self.ir.facts.has_wide_or_narrow
    }

    #[inline(always)]
    pub fn is_used(&self, value: Value) -> bool {
        self.uses[value].is_used()
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn is_used_once(&self, value: Value) -> bool {
        self.uses[value].is_used_once()
    }

    /// One bit for each component that anything uses.
    pub fn used_components(&self, value: Value) -> u8 {
        self.uses[value].components(self.ir[value].ty())
    }

    /// The operand that a scalar has been given, as it stands; `NONE` if it has none.
    #[inline(always)]
    pub fn given(&self, value: Value) -> Src {
        Src::from_bits(self.selected[value].0)
    }

    /// Gives a scalar an operand that is never spilled.
    #[inline(always)]
    pub fn give(&mut self, value: Value, operand: Src) {
        self.selected[value] = Selected(operand.to_bits());
    }

    /// The operand for a scalar.
    #[cfg_attr(not(small), inline(always))]
    pub fn value(&mut self, value: Value) -> Src {
        match self.given(value) {
            Src::NONE => self.absent_value(value),
            known => known,
        }
    }

    #[inline(never)]
    fn absent_value(&mut self, value: Value) -> Src {
        match &mut self.spills {
            Some(spills) if spills.has(value) => spills.reload(&mut self.mir, &mut self.scratch, value),
            _ => self.constant(value),
        }
    }

    /// Zero for what is undefined.
    #[inline(never)]
    fn constant(&mut self, value: Value) -> Src {
        let record = &self.ir[value];
        let bits = record.bits() as u32;
        let known = match (record.op(), record.ty()) {
            (Op::Const, Type::F32) => self.mir.float_bits(bits),
            (Op::Const, Type::I32) => self.mir.int(bits),
            (Op::Const, Type::BOOL) => self.mir.int(bits.wrapping_neg()),
            (Op::Const | Op::Undef, ty) => {
                self.mir.or_fail(require_32_bits(ty));
                Src::ZERO
            }
            _ => return Src::ZERO,
        };
        self.give(value, known);
        known
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn component(&mut self, vector: Value, component: usize) -> Src {
        let record = &self.ir[vector];
        if record.op() == Op::Vector || record.ty().lanes() == 1 {
            return self.component_of_scalars(vector, component);
        }
        self.vectors[self.selected[vector].0][Bounded(component)]
    }

    #[inline(never)]
    fn component_of_scalars(&mut self, vector: Value, component: usize) -> Src {
        self.value(if self.ir[vector].op() == Op::Vector { self.ir.operand(vector, component) } else { vector })
    }

    /// All the components of a scalar or a vector; none for `Value::NONE`.
    pub fn components_of(&mut self, value: Value) -> Vec4 {
        let (record, mut components) = (&self.ir[value], EMPTY);
        let count = if value.is_some() { record.ty().lanes() } else { 0 };
        for (at, (component, scalar)) in components.iter_mut().zip(record.args).enumerate().take(count) {
            *component = match record.op() {
                Op::Vector if count <= Record::INLINE_OPERANDS => self.value(scalar),
                _ => self.component(value, at),
            };
        }
        components
    }

    /// The same for an output, whose spilled components stay where they are until [`Context::reload_output`].
    #[cold]
    pub fn deferred_components_of(&mut self, value: Value) -> Vec4 {
        let (ir, count) = (self.ir, self.ir[value].ty().lanes());
        core::array::from_fn(|at| {
            let scalar = if ir[value].op() == Op::Vector && at < count { ir.operand(value, at) } else { value };
            let is_absent = self.is_spilled(scalar) && self.given(scalar) == Src::NONE;
            match &mut self.spills {
                _ if at >= count => Src::NONE,
                Some(spills) if is_absent => spills.defer(&mut self.mir, scalar),
                _ => self.component(value, at),
            }
        })
    }

    #[cold]
    pub fn reload_output(&mut self, components: Vec4) -> Vec4 {
        let Some(spills) = &mut self.spills else { return components };
        components.map(|operand| spills.resolve(&mut self.mir, &mut self.scratch, operand))
    }

    #[inline]
    pub fn is_spilling(&self) -> bool {
        self.spills.is_some()
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn define(&mut self, value: Value, result: Src) {
        let chosen = self.spills.as_mut().filter(|spills| spills.has(value));
        let is_spilled = chosen.is_some_and(|spills| spills.spill(&mut self.mir, &mut self.scratch, value, result));
        self.give(value, if is_spilled { Src::NONE } else { result });
    }

    pub fn define_components(&mut self, value: Value, components: Vec4) -> Result<()> {
        if self.ir[value].ty().lanes() == 1 {
            self.define(value, components[0]);
            return Ok(());
        }
        self.selected[value] = Selected(self.vectors.len() as u32);
        self.vectors.push(components)
    }

    /// The ALU node behind a value that only the present instruction uses, which may therefore be changed in place.
    #[inline]
    pub fn exclusive(&self, value: Value) -> Option<NodeId> {
        let op = self.ir[value].op();
        let owns_its_node = op.is(Traits::FLOAT) && !matches!(op, Op::FNeg | Op::FAbs)
            || matches!(op, Op::Select | Op::SToF | Op::UToF);
        let id = self.given(value).as_plain_node().filter(|_| self.is_used_once(value) && owns_its_node)?;
        (self.mir.node(id).uses == 0 && self.mir.node(id).as_alu().is_some()).then_some(id)
    }

    pub fn is_spilled(&self, value: Value) -> bool {
        self.spills.as_ref().is_some_and(|spills| spills.has(value))
    }

    /// Frees the input registers before any other work, if the policy says so.
    #[inline]
    pub(super) fn spill_inputs(&mut self) {
        if let Some(spills) = self.spills.as_mut().filter(|_| self.policy.spills_inputs_first) {
            spills.spill_inputs(&mut self.mir, &mut self.scratch);
        }
    }

    /// Stores what an edge brings to a spilled phi of the block `label`.
    pub fn store_for_phi(&mut self, label: Value, phi: Value, input: Src) {
        if let Some(spills) = &mut self.spills {
            spills.store_for_phi(&mut self.mir, &mut self.scratch, (self.ir, label), phi, input);
        }
    }

    /// Writes the spilled values that still wait, as the block is about to end.
    #[inline]
    pub fn flush_spills(&mut self) {
        if let Some(spills) = &mut self.spills {
            spills.flush(&mut self.mir, &mut self.scratch);
        }
    }

    /// At a loop's header, gives its spilled phis what the edges have brought.
    pub fn begin_trip(&mut self, header: Value) {
        if let Some(spills) = &mut self.spills {
            for phi in self.ir.phis(header).filter(|&phi| self.uses[phi].is_used()) {
                spills.begin_trip(&mut self.mir, &mut self.scratch, (self.ir, header), phi);
            }
            spills.flush(&mut self.mir, &mut self.scratch);
        }
    }
}
