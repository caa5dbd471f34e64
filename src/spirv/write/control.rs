//! Blocks, phis, and the instructions that speak to the pipeline.
//!
//! Canonical form is already structured. A loop gains a block for its continue target, and one for its body unless it
//! starts by testing whether to leave. An arm that only jumps loses its own.

use spirv::{Capability, LoopControl, Op as Spv};

use super::forms::Pack;
use super::{Id, Section, Writer};
use crate::ir::views::Branch;
use crate::ir::{LoopHints, Op, Traits, Type, Value};

#[derive(Clone, Copy, Default)]
pub(super) struct OpenLoop {
    latch: Id,
    /// The word of the body at which its phis start. They get their values from the latch when that is written.
    phis: usize,
}

/// Those of a loop's `OpPhi`, and the place among them of the value from the latch.
const PHI_WORDS: usize = 7;
const FROM_LATCH: usize = 5;

impl Writer<'_, '_> {
    fn begin_block(&mut self, label: Id) {
        self.put(Section::Body, Spv::Label, &[label]);
        self.block = label;
    }

    fn jump_to(&mut self, label: Id) {
        self.put(Section::Body, Spv::Branch, &[label]);
    }

    pub(super) fn write_control(&mut self, value: Value) {
        let record = &self.ir[value];
        if matches!(record.op(), Op::Else | Op::Merge | Op::Exit) {
            self.values.end_region();
        }
        if matches!(record.op(), Op::Block | Op::Else | Op::Loop) {
            let begun = self.values.begin_region();
            self.note(begun);
        } else if record.op() == Op::Jump && self.ids[value] == 0 {
            self.write_phi_inputs(value);
        }
        match record.op() {
            Op::Branch => self.write_branch(value),
            // The branch went straight to this jump's target.
            Op::Jump if self.ids[value] != 0 => self.note_edge(value),
            Op::Block | Op::Else if self.ids[value] == 0 => {}
            Op::Jump if self.ir[record.target()].op() == Op::Loop && record.edge() != 0 => self.write_latch(value),
            Op::Jump => {
                let target = self.id(record.target());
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
                self.write_phis(value, &|writer, number| writer.push_inputs(value, number));
                self.define_phis(value);
            }
        }
    }

    /// The phis that are written as one with `phi`, if that is the first of them.
    fn phis_from(&self, phi: Value) -> Option<Pack> {
        Some(self.forms.group_of(phi).map_or(Pack::of(&[phi]), |group| group.members)).filter(|phis| phis.at(0) == phi)
    }

    /// Puts together what `jump` gives each `OpPhi` of its target.
    fn write_phi_inputs(&mut self, jump: Value) {
        let ir = self.ir;
        self.first_parts[jump] = self.phi_inputs.len() as u32;
        for phi in ir.phis(ir[jump].target()) {
            let Some(phis) = self.phis_from(phi) else { continue };
            let input = self.vector_of(&phis.iter().map(|&phi| ir.operand(phi, ir[jump].edge())).collect::<Pack>());
            let pushed = self.phi_inputs.push(input);
            self.note(pushed);
        }
    }

    /// If room has run out there may be none, and nothing will be written.
    fn phi_input(&self, jump: Value, number: usize) -> Id {
        self.phi_inputs.get(self.first_parts[jump] as usize + number).copied().unwrap_or(0)
    }

    /// Writes the `OpPhi`s of a block. `push_operands` is told the number of each.
    fn write_phis(&mut self, label: Value, push_operands: &dyn Fn(&mut Self, usize)) {
        let (ir, mut number) = (self.ir, 0);
        for phi in ir.phis(label) {
            let Some(phis) = self.phis_from(phi) else { continue };
            push_operands(self, number);
            let ty = self.shape(ir[phi].ty().with_lanes(phis.len()));
            self.ids[phi] = match *self.operands {
                [] => self.define_with_operands(Spv::Undef, ty),
                [only, _] => only,
                _ => self.define_with_operands(Spv::Phi, ty),
            };
            self.operands.clear();
            number += 1;
        }
    }

    /// Takes vectors apart, which only what follows the `OpPhi`s may do.
    fn define_phis(&mut self, label: Value) {
        for phi in self.ir.phis(label) {
            if let Some(phis) = self.phis_from(phi) {
                self.define_lanes(phis, self.ids[phi], 0, phis.len());
            }
        }
    }

    fn note_edge(&mut self, jump: Value) {
        self.earlier_jumps[jump] = core::mem::replace(&mut self.earlier_jumps[self.ir[jump].target()], jump);
    }

    fn write_branch(&mut self, branch: Value) {
        let Branch { condition, then, other, merge } = self.ir[branch].branch();
        let (is_break, condition, merge) = (self.is_plain_break(branch), self.id(condition), self.id(merge));
        let if_false = self.arm(other, 0);
        let if_true = self.arm(then, if_false);
        if let Some(operands) = self.loop_merge.take() {
            self.put(Section::Body, Spv::LoopMerge, &operands);
        } else if !is_break {
            self.put(Section::Body, Spv::SelectionMerge, &[merge, 0]);
        }
        self.put(Section::Body, Spv::BranchConditional, &[condition, if_true, if_false]);
    }

    /// Whether `value` is a branch that only decides whether to leave its loop, and so needs no merge block.
    fn is_plain_break(&self, value: Value) -> bool {
        let ir = self.ir;
        let goes_to =
            |arm: Value| Some(&ir[ir.next(arm)]).filter(|it| it.op() == Op::Jump).map(|it| ir[it.target()].op());
        ir[value].op() == Op::Branch && {
            let Branch { then, other, .. } = ir[value].branch();
            matches!([then, other].map(goes_to), [Some(Op::Exit), Some(Op::Merge)] | [Some(Op::Merge), Some(Op::Exit)])
        }
    }

    /// The label that a branch names for an arm. Its two labels must differ.
    fn arm(&mut self, label: Value, taken: Id) -> Id {
        let first = self.ir.next(label);
        if self.ir[first].op() == Op::Jump && self.ir[self.ir[first].target()].op() != Op::Loop {
            let target = self.id(self.ir[first].target());
            if target != taken {
                self.write_phi_inputs(first);
                self.ids[first] = self.block;
                return target;
            }
        }
        self.id(label)
    }

    fn push_inputs(&mut self, label: Value, number: usize) {
        let mut jump = self.earlier_jumps[label];
        while jump.is_some() {
            self.push_operand(self.phi_input(jump, number));
            self.push_operand(self.ids[jump]);
            jump = self.earlier_jumps[jump];
        }
    }

    fn write_loop_header(&mut self, header: Value) {
        let (entering, label, exit) = (self.block, self.id(header), self.id(self.ir[header].exit()));
        let latch = self.new_id();
        self.begin_block(label);
        let pushed = self.loops.push(OpenLoop { latch, phis: self.sections[Section::Body as usize].len() });
        self.note(pushed);
        self.memory_version += 1;
        self.write_phis(header, &|writer, number| {
            let first = writer.phi_input(writer.ir.prev(header), number);
            [first, entering, 0, latch].into_iter().for_each(|operand| writer.push_operand(operand));
        });
        let hints = LoopHints::from_bits_retain(self.ir[header].flags);
        let mut control = LoopControl::empty();
        control.set(LoopControl::DONT_UNROLL, hints.contains(LoopHints::DONT_UNROLL));
        control.set(LoopControl::UNROLL, hints.contains(LoopHints::UNROLL) && control.is_empty());
        // An effect may end the invocation, and so the block.
        let ends_block = |&value: &Value| self.ir[value].op().is_any(Traits::TERMINATOR | Traits::EFFECT);
        if self.is_plain_break(self.ir.between(header, Value::NONE).find(ends_block).unwrap_or_default()) {
            self.loop_merge = Some([exit, latch, control.bits()]);
        } else {
            let body = self.new_id();
            self.put(Section::Body, Spv::LoopMerge, &[exit, latch, control.bits()]);
            self.jump_to(body);
            self.begin_block(body);
        }
        self.define_phis(header);
    }

    fn write_latch(&mut self, jump: Value) {
        // If room has run out, the loop or its phis may be missing, and nothing will be written.
        if self.failure.is_some() {
            return;
        }
        let OpenLoop { latch, phis } = self.loops.pop_top();
        self.jump_to(latch);
        self.begin_block(latch);
        self.jump_to(self.ids[self.ir[jump].target()]);
        for (number, &next) in self.phi_inputs.tail(self.first_parts[jump] as usize).iter().enumerate() {
            self.sections[Section::Body as usize][phis + number * PHI_WORDS + FROM_LATCH] = next;
        }
    }

    /// An instruction that ends the invocation: a launch of mesh shaders, or another if its operand holds.
    pub(super) fn write_ending(&mut self, value: Value) -> Id {
        let (ir, is_launch) = (self.ir, self.ir[value].op() == Op::EmitMeshTasks);
        let condition = if is_launch { self.constant(Type::BOOL, 1) } else { self.id(ir[value].condition()) };
        let (arm, merge) = (self.new_id(), self.new_id());
        self.put(Section::Body, Spv::SelectionMerge, &[merge, 0]);
        self.put(Section::Body, Spv::BranchConditional, &[condition, arm, merge]);
        self.begin_block(arm);
        let op = match self.ir[value].op() {
            Op::Demote => Spv::DemoteToHelperInvocation,
            Op::EmitMeshTasks => Spv::EmitMeshTasksEXT,
            Op::IgnoreIntersection if self.has_nvidias_rays() => Spv::IgnoreIntersectionNV,
            Op::TerminateRay if self.has_nvidias_rays() => Spv::TerminateRayNV,
            Op::IgnoreIntersection => Spv::IgnoreIntersectionKHR,
            Op::TerminateRay => Spv::TerminateRayKHR,
            _ if self.is_at_least(6) => Spv::TerminateInvocation,
            _ => Spv::Kill,
        };
        ir.operands(value).iter().filter(|_| is_launch).for_each(|&operand| self.push_value(operand));
        self.put_operands(Section::Body, op, &[]);
        self.require_if(op == Spv::DemoteToHelperInvocation, Capability::DemoteToHelperInvocation);
        if matches!(op, Spv::DemoteToHelperInvocation | Spv::IgnoreIntersectionNV | Spv::TerminateRayNV) {
            self.jump_to(merge);
        }
        self.begin_block(merge);
        0
    }

    pub(super) fn write_pipeline_operation(&mut self, value: Value) -> Id {
        let (op, immediate) = (self.ir[value].op(), self.ir[value].immediate());
        match op {
            Op::Barrier => self.write_barrier(value),
            Op::BeginInterlock => self.put(Section::Body, Spv::BeginInvocationInterlockEXT, &[]),
            Op::EndInterlock => self.put(Section::Body, Spv::EndInvocationInterlockEXT, &[]),
            Op::SetMeshOutputs => {
                let counts = self.ir[value].pair().map(|count| self.id(count));
                self.put(Section::Body, Spv::SetMeshOutputsEXT, &counts);
            }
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
}
