//! Blocks, phis, and the instructions that speak to the pipeline.
//!
//! Canonical form is already structured. A loop gains a block for its body and one for its continue target, and an
//! arm that only jumps loses its own.

use spirv::{Capability, LoopControl, MemorySemantics, Op as Spv, Scope};

use super::{Id, Section, Writer};
use crate::ir::{Barrier, LoopHints, Op, Stage, Type, Value};

impl Writer<'_, '_> {
    fn begin_block(&mut self, label: Id) {
        self.put(Section::Body, Spv::Label, &[label]);
        (self.block, self.last_factors) = (label, Default::default());
    }

    fn jump_to(&mut self, label: Id) {
        self.put(Section::Body, Spv::Branch, &[label]);
    }

    pub(super) fn write_control(&mut self, value: Value) {
        let [first, ..] = self.ir[value].args;
        match self.ir[value].op() {
            Op::Branch => self.write_branch(value),
            // The branch went straight to this jump's target.
            Op::Jump if self.ids[value] != 0 => self.note_edge(value),
            Op::Block | Op::Else if self.ids[value] == 0 => {}
            Op::Jump if self.ir[first].op() == Op::Loop && self.ir[value].immediate() != 0 => self.write_latch(first),
            Op::Jump => {
                let target = self.id(first);
                self.jump_to(target);
                self.ids[value] = self.block;
                self.note_edge(value);
            }
            Op::Loop => self.write_loop_header(value),
            Op::Return => self.put(Section::Body, Spv::Return, &[]),
            Op::Phi => {}
            _ => {
                let label = self.id(value);
                self.begin_block(label);
                self.ir.phis(value).for_each(|phi| self.write_phi(phi, value));
            }
        }
    }

    fn note_edge(&mut self, jump: Value) {
        self.links[jump] = core::mem::replace(&mut self.links[self.ir[jump].args[0]], jump.id().into());
    }

    fn write_branch(&mut self, branch: Value) {
        let [condition, then, other, merge] = self.ir[branch].args;
        let (condition, merge) = (self.id(condition), self.id(merge));
        let if_false = self.arm(other, 0);
        let if_true = self.arm(then, if_false);
        self.put(Section::Body, Spv::SelectionMerge, &[merge, 0]);
        self.put(Section::Body, Spv::BranchConditional, &[condition, if_true, if_false]);
    }

    /// The label that a branch names for an arm. Its two labels must differ.
    fn arm(&mut self, label: Value, taken: Id) -> Id {
        let first = self.ir.next(label);
        if self.ir[first].op() == Op::Jump && self.ir[self.ir[first].args[0]].op() != Op::Loop {
            let target = self.id(self.ir[first].args[0]);
            if target != taken {
                self.ids[first] = self.block;
                return target;
            }
        }
        self.id(label)
    }

    fn write_phi(&mut self, phi: Value, label: Value) {
        let mut jump = Value::new(self.links[label] as u16);
        while jump.is_some() {
            let input = self.id(self.ir.operand(phi, self.ir[jump].immediate().into()));
            self.push_operand(input);
            self.push_operand(self.ids[jump]);
            jump = Value::new(self.links[jump] as u16);
        }
        let ty = self.shape(self.ir[phi].ty());
        self.ids[phi] = self.define_with_operands(if self.operands.is_empty() { Spv::Undef } else { Spv::Phi }, ty);
    }

    fn write_loop_header(&mut self, header: Value) {
        let (entering, label, exit) = (self.block, self.id(header), self.id(self.ir[header].args[0]));
        let (body, latch) = (self.new_id(), self.new_id());
        self.links[header] = latch;
        self.begin_block(label);
        for phi in self.ir.phis(header) {
            let first = self.id(self.ir[phi].args[0]);
            self.ids[phi] = self.compute(Spv::Phi, self.ir[phi].ty(), &[first, entering, 0, latch]);
            self.links[phi] = (self.sections[Section::Body as usize].len() as u32).wrapping_sub(2);
        }
        let hints = LoopHints::from_bits_retain(self.ir[header].flags);
        let mut control = LoopControl::empty();
        control.set(LoopControl::DONT_UNROLL, hints.contains(LoopHints::DONT_UNROLL));
        control.set(LoopControl::UNROLL, hints.contains(LoopHints::UNROLL) && control.is_empty());
        self.put(Section::Body, Spv::LoopMerge, &[exit, latch, control.bits()]);
        self.jump_to(body);
        self.begin_block(body);
    }

    fn write_latch(&mut self, header: Value) {
        let latch = self.links[header];
        self.jump_to(latch);
        self.begin_block(latch);
        self.jump_to(self.ids[header]);
        for phi in self.ir.phis(header) {
            let next = self.id(self.ir[phi].args[1]);
            // The phi is missing if room ran out before it was written.
            let place = self.sections[Section::Body as usize].get_mut(self.links[phi] as usize);
            debug_assert!(place.is_some() || self.failure.is_some());
            place.into_iter().for_each(|word| *word = next);
        }
    }

    /// An instruction that ends the invocation if its operand holds.
    pub(super) fn write_ending(&mut self, value: Value) -> Id {
        let (condition, arm, merge) = (self.id(self.ir[value].args[0]), self.new_id(), self.new_id());
        self.put(Section::Body, Spv::SelectionMerge, &[merge, 0]);
        self.put(Section::Body, Spv::BranchConditional, &[condition, arm, merge]);
        self.begin_block(arm);
        let op = match self.ir[value].op() {
            Op::Demote => Spv::DemoteToHelperInvocation,
            Op::IgnoreIntersection => Spv::IgnoreIntersectionKHR,
            Op::TerminateRay => Spv::TerminateRayKHR,
            _ if self.is_at_least(6) => Spv::TerminateInvocation,
            _ => Spv::Kill,
        };
        self.put(Section::Body, op, &[]);
        if op == Spv::DemoteToHelperInvocation {
            self.require(Capability::DemoteToHelperInvocation);
            self.jump_to(merge);
        }
        self.begin_block(merge);
        0
    }

    pub(super) fn write_pipeline_operation(&mut self, value: Value) -> Id {
        let (op, immediate) = (self.ir[value].op(), self.ir[value].immediate());
        match op {
            Op::Barrier => self.write_barrier(Barrier::from_bits_retain(immediate)),
            Op::IsHelper => {
                self.require(Capability::DemoteToHelperInvocation);
                return self.compute(Spv::IsHelperInvocationEXT, Type::BOOL, &[]);
            }
            _ if self.capabilities.contains(&(Capability::GeometryStreams as u32)) || immediate != 0 => {
                self.require(Capability::GeometryStreams);
                let stream = self.i32(immediate.into());
                self.put(
                    Section::Body,
                    if op == Op::EmitVertex { Spv::EmitStreamVertex } else { Spv::EndStreamPrimitive },
                    &[stream],
                );
            }
            _ => self.put(Section::Body, if op == Op::EmitVertex { Spv::EmitVertex } else { Spv::EndPrimitive }, &[]),
        }
        0
    }

    fn write_barrier(&mut self, flags: Barrier) {
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, flags.contains(Barrier::SHARED));
        semantics.set(MemorySemantics::UNIFORM_MEMORY, flags.contains(Barrier::BUFFER));
        semantics.set(MemorySemantics::IMAGE_MEMORY, flags.contains(Barrier::IMAGE));
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, !semantics.is_empty());
        let scope = match self.ir.stage() {
            Stage::Compute if !flags.contains(Barrier::DEVICE) => Scope::Workgroup,
            _ if semantics.is_empty() => Scope::Invocation,
            _ => Scope::Device,
        };
        let operands = [Scope::Workgroup as u32, scope as u32, semantics.bits()].map(|operand| self.i32(operand));
        if flags.contains(Barrier::CONTROL) {
            self.put(Section::Body, Spv::ControlBarrier, &operands);
        } else if !semantics.is_empty() {
            self.put(Section::Body, Spv::MemoryBarrier, &operands[1..]);
        }
    }
}
