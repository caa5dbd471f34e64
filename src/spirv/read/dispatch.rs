//! The loop over a function's instructions, and the table of who reads which.

use super::ids::{Kind, Marks};
use super::words::Instruction;
use super::{Reader, op};
use crate::error::{Error, Result};
use crate::ir::{FastMath, Op, Stage};

impl Reader<'_, '_> {
    #[inline(never)]
    pub(super) fn read_body(&mut self) -> Result<()> {
        let mut next = self.begin_entry_point()?;
        while self.follow(next)? {
            let (start, mut stream, mut merge) = (self.at, self.module.stream(self.at), 0);
            let last = loop {
                let instruction = stream.next()?;
                match instruction.opcode() {
                    op::Load => self.read_load(instruction)?,
                    op::Store => self.read_store(instruction)?,
                    op::Variable => self.read_own_variable(instruction)?,
                    op::AccessChain | op::InBoundsAccessChain | op::PtrAccessChain => {
                        self.read_access_chain(instruction)?
                    }
                    op::SelectionMerge => merge = instruction.word(1),
                    op::Phi | op::LoopMerge | op::Line | op::NoLine | op::Nop => {}
                    op::FunctionCall | op::Branch..=op::Unreachable => break instruction,
                    op::TerminateInvocation | op::IgnoreIntersectionKHR | op::TerminateRayKHR => break instruction,
                    _ => {
                        if self.has_precise {
                            self.choose_math(instruction);
                        }
                        self.read_computation(instruction)?;
                    }
                }
                self.at += instruction.len();
            };
            self.spend(self.at - start + last.len())?;
            next = if last.opcode() == op::FunctionCall {
                self.read_call(last)
            } else {
                self.read_terminator(last, merge)
            }?;
        }
        Ok(())
    }

    #[cold]
    fn choose_math(&mut self, instruction: Instruction) {
        let is_precise = self.ids.marks(instruction.word(2)).is_ok_and(|marks| marks.contains(Marks::PRECISE));
        self.builder().math = if is_precise { FastMath::empty() } else { self.math };
    }

    /// Any instruction but the commonest few, and those that change the flow of control.
    #[inline(never)]
    pub(super) fn read_computation(&mut self, instruction: Instruction) -> Result<()> {
        match instruction.opcode() {
            op::FAdd => self.read_binary(instruction, Op::FAdd),
            op::FSub => self.read_difference(instruction),
            op::FMul => self.read_binary(instruction, Op::FMul),
            op::FDiv => self.read_division(instruction),
            op::IAdd => self.read_binary(instruction, Op::IAdd),
            op::ISub => self.read_binary(instruction, Op::ISub),
            op::IMul => self.read_binary(instruction, Op::IMul),
            op::UDiv => self.read_binary(instruction, Op::UDiv),
            op::SDiv => self.read_binary(instruction, Op::SDiv),
            op::UMod => self.read_binary(instruction, Op::URem),
            op::SRem => self.read_binary(instruction, Op::SRem),
            op::BitwiseAnd | op::LogicalAnd => self.read_binary(instruction, Op::And),
            op::BitwiseOr | op::LogicalOr => self.read_binary(instruction, Op::Or),
            op::BitwiseXor | op::LogicalNotEqual => self.read_binary(instruction, Op::Xor),
            op::FNegate => self.read_unary(instruction, Op::FNeg),
            op::Not | op::LogicalNot => self.read_unary(instruction, Op::Not),
            op::BitReverse => self.read_unary(instruction, Op::BitReverse),
            op::BitCount => self.read_unary(instruction, Op::BitCount),
            op::ShiftLeftLogical => self.read_shift(instruction, Op::Shl),
            op::ShiftRightLogical => self.read_shift(instruction, Op::UShr),
            op::ShiftRightArithmetic => self.read_shift(instruction, Op::SShr),
            op::ConvertFToU => self.read_conversion(instruction, Op::FToU),
            op::ConvertFToS => self.read_conversion(instruction, Op::FToS),
            op::ConvertSToF => self.read_conversion(instruction, Op::SToF),
            op::ConvertUToF => self.read_conversion(instruction, Op::UToF),
            op::FConvert => self.read_conversion(instruction, Op::FConvert),
            op::SConvert => self.read_conversion(instruction, Op::SConvert),
            op::UConvert | op::ConvertPtrToU | op::ConvertUToPtr => self.read_conversion(instruction, Op::UConvert),
            op::IEqual..=op::FUnordGreaterThanEqual => self.read_comparison(instruction),
            op::SNegate | op::SMod | op::FRem | op::FMod | op::LogicalEqual | op::QuantizeToF16 => {
                self.read_compound(instruction)
            }
            op::IsNan | op::IsInf => self.read_float_test(instruction),
            op::Any => self.read_reduction(instruction, Op::Or),
            op::All => self.read_reduction(instruction, Op::And),
            op::Select => self.read_select(instruction),
            op::DPdx..=op::FwidthCoarse => self.read_derivative(instruction),
            op::Bitcast => self.read_bitcast(instruction),
            op::BitFieldInsert | op::BitFieldSExtract | op::BitFieldUExtract => self.read_bit_field(instruction),
            op::IAddCarry..=op::SMulExtended => self.read_extended(instruction),

            op::CompositeExtract => self.read_extract(instruction),
            op::CompositeConstruct => self.read_construct(instruction),
            op::CompositeInsert => self.read_insert(instruction),
            op::VectorShuffle => self.read_shuffle(instruction),
            op::VectorExtractDynamic => self.read_dynamic_extract(instruction),
            op::VectorInsertDynamic => self.read_dynamic_insert(instruction),
            op::CopyObject | op::Image => self.read_copy(instruction),
            op::CopyLogical => self.read_logical_copy(instruction),
            op::Undef => self.read_zero(instruction),
            op::CopyMemory => self.read_copy_memory(instruction),
            op::ArrayLength => self.read_array_length(instruction),

            op::VectorTimesScalar => self.read_scaled_vector(instruction),
            op::Dot => self.read_dot(instruction),
            op::Transpose | op::MatrixTimesScalar..=op::OuterProduct => self.read_matrix_operation(instruction),
            op::ExtInst => match self.ids.get(instruction.word(3))?.kind {
                Kind::GlslInstructions => self.read_glsl(instruction),
                Kind::NonSemanticInstructions => Ok(()),
                _ => Err(Error::invalid("an OpExtInst names no instruction set")),
            },

            op::SampledImage => self.read_sampled_image(instruction),
            op::ImageSampleImplicitLod..=op::ImageDrefGather => self.read_sample(instruction),
            op::ImageRead | op::ImageWrite | op::ImageTexelPointer => self.read_texel_access(instruction),
            op::ImageQuerySizeLod..=op::ImageQuerySamples => self.read_image_query(instruction),
            op::DemoteToHelperInvocation => self.add_ending(Op::Demote, Stage::Fragment),
            op::IsHelperInvocationEXT => self.read_is_helper(instruction),
            op::EmitVertex | op::EmitStreamVertex => self.read_emit(instruction, Op::EmitVertex),
            op::EndPrimitive | op::EndStreamPrimitive => self.read_emit(instruction, Op::EndPrimitive),
            op::ControlBarrier | op::MemoryBarrier => self.read_barrier(instruction),
            op::AtomicLoad..=op::AtomicXor => self.read_atomic(instruction),
            op::Label | op::FunctionEnd => Err(Error::invalid("a block has no terminator")),
            _ => self.read_ray_instruction(instruction),
        }
    }

    pub(super) fn require(&self, stage: Stage) -> Result<()> {
        if self.flow.builder.ir.stage() == stage { Ok(()) } else { Err(wrong_stage()) }
    }
}

pub(super) const fn wrong_stage() -> Error {
    Error::invalid("an instruction is not allowed in this stage")
}
