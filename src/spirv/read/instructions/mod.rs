//! The instructions that compute: a function for each kind, and the table of which reads which.
//!
//! Each function checks the types of its operands and of its result, and has [`lower`](crate::lower) do the work. It
//! keeps nothing.

pub(super) mod arithmetic;
pub(super) mod composites;
pub(super) mod glsl;
pub(super) mod images;
pub(super) mod memory;
pub(super) mod meshes;
pub(super) mod quick;
mod rays;
pub(super) mod shorthands;
mod subgroups;
mod synchronisation;
pub(super) mod variable_pointers;

use super::op;
use super::values::Values;
use super::words::Instruction;
use crate::error::{Error, Result};
use crate::ir::{Op, Record, Stage, Type};
use crate::lower::functions::matrices::Product;
use crate::lower::functions::{Function, Twofold};

/// Any instruction but a variable, and those that change the flow of control.
#[inline(never)]
pub(super) fn read(values: &mut Values, instruction: Instruction) -> Result<()> {
    use arithmetic::{binary, conversion, extended, function, product, shift, unary};
    match instruction.opcode() {
        op::Load => memory::other_load(values, instruction),
        op::Store => memory::other_store(values, instruction),
        op::AccessChain | op::InBoundsAccessChain | op::PtrAccessChain => memory::access_chain(values, instruction),
        op::FAdd => binary(values, instruction, Op::FAdd, 0),
        op::FSub => binary(values, instruction, Op::FSub, 0),
        op::FMul => binary(values, instruction, Op::FMul, 0),
        op::FDiv => binary(values, instruction, Op::FDiv, 0),
        op::IAdd => binary(values, instruction, Op::IAdd, 0),
        op::ISub => binary(values, instruction, Op::ISub, 0),
        op::IMul => binary(values, instruction, Op::IMul, 0),
        op::UDiv => binary(values, instruction, Op::UDiv, 0),
        op::SDiv => binary(values, instruction, Op::SDiv, 0),
        op::UMod => binary(values, instruction, Op::URem, 0),
        op::SRem => binary(values, instruction, Op::SRem, 0),
        op::BitwiseAnd | op::LogicalAnd => binary(values, instruction, Op::And, 0),
        op::BitwiseOr | op::LogicalOr => binary(values, instruction, Op::Or, 0),
        op::BitwiseXor | op::LogicalNotEqual => binary(values, instruction, Op::Xor, 0),
        op::FNegate => unary(values, instruction, Op::FNeg, 0),
        op::Not | op::LogicalNot => unary(values, instruction, Op::Not, 0),
        op::BitReverse => unary(values, instruction, Op::BitReverse, 0),
        op::BitCount => unary(values, instruction, Op::BitCount, 0),
        op::ShiftLeftLogical => shift(values, instruction, Op::Shl),
        op::ShiftRightLogical => shift(values, instruction, Op::UShr),
        op::ShiftRightArithmetic => shift(values, instruction, Op::SShr),
        op::ConvertFToU => conversion(values, instruction, Op::FToU),
        op::ConvertFToS => conversion(values, instruction, Op::FToS),
        op::ConvertSToF => conversion(values, instruction, Op::SToF),
        op::ConvertUToF => conversion(values, instruction, Op::UToF),
        op::FConvert => conversion(values, instruction, Op::FConvert),
        op::SConvert => conversion(values, instruction, Op::SConvert),
        op::UConvert | op::ConvertPtrToU | op::ConvertUToPtr => conversion(values, instruction, Op::UConvert),
        op::SNegate => function(values, instruction, Function::IntNegate, 0),
        op::SMod => function(values, instruction, Function::IntModulo, 0),
        op::FRem => function(values, instruction, Function::Remainder, 0),
        op::FMod => function(values, instruction, Function::Modulo, 0),
        op::LogicalEqual => function(values, instruction, Function::BoolEqual, 0),
        op::QuantizeToF16 => function(values, instruction, Function::QuantizeHalf, 0),
        op::IAddCarry => extended(values, instruction, Twofold::AddCarry),
        op::ISubBorrow => extended(values, instruction, Twofold::SubBorrow),
        op::UMulExtended => extended(values, instruction, Twofold::UMulExtended),
        op::SMulExtended => extended(values, instruction, Twofold::SMulExtended),
        op::IEqual..=op::FUnordGreaterThanEqual => arithmetic::comparison(values, instruction),
        op::IsNan => arithmetic::float_test(values, instruction, Function::IsNan),
        op::IsInf => arithmetic::float_test(values, instruction, Function::IsInf),
        op::Any => arithmetic::reduction(values, instruction, Op::Or),
        op::All => arithmetic::reduction(values, instruction, Op::And),
        op::DPdx..=op::FwidthCoarse => arithmetic::derivative(values, instruction),
        op::Bitcast => arithmetic::bitcast(values, instruction),
        op::BitFieldInsert | op::BitFieldSExtract | op::BitFieldUExtract => arithmetic::bit_field(values, instruction),

        op::VectorTimesScalar => arithmetic::scaled_vector(values, instruction),
        op::Dot => arithmetic::dot(values, instruction),
        op::Transpose => arithmetic::transpose(values, instruction),
        op::MatrixTimesScalar => product(values, instruction, Product::MatrixTimesScalar),
        op::VectorTimesMatrix => product(values, instruction, Product::VectorTimesMatrix),
        op::MatrixTimesVector if !cfg!(small) => arithmetic::matrix_times_vector(values, instruction),
        op::MatrixTimesVector | op::MatrixTimesMatrix => product(values, instruction, Product::MatrixTimesMatrix),
        op::OuterProduct => product(values, instruction, Product::Outer),
        op::ExtInst => glsl::read_extended(values, instruction),

        op::CompositeExtract => composites::extract(values, instruction),
        op::CompositeConstruct => composites::construct(values, instruction),
        op::CompositeInsert => composites::insert(values, instruction),
        op::VectorShuffle => composites::shuffle(values, instruction),
        op::VectorExtractDynamic => composites::dynamic_extract(values, instruction),
        op::VectorInsertDynamic => composites::dynamic_insert(values, instruction),
        op::Select => composites::select(values, instruction),
        op::CopyObject | op::Image => composites::copy(values, instruction),
        op::CopyLogical => composites::logical_copy(values, instruction),
        op::Undef => composites::zero(values, instruction),
        op::CopyMemory => memory::copy(values, instruction),
        op::ArrayLength => memory::array_length(values, instruction),

        op::SampledImage => images::sampled_image(values, instruction),
        op::ImageSampleImplicitLod..=op::ImageDrefGather => images::sample(values, instruction),
        op::ImageRead | op::ImageWrite | op::ImageTexelPointer => images::texel_access(values, instruction),
        op::ImageQuerySizeLod..=op::ImageQuerySamples => images::query(values, instruction),
        op::DemoteToHelperInvocation => add_ending(values, Op::Demote, Stage::Fragment),
        op::IsHelperInvocationEXT => synchronisation::is_helper(values, instruction),
        op::EmitVertex | op::EmitStreamVertex => synchronisation::emit(values, instruction, Op::EmitVertex),
        op::EndPrimitive | op::EndStreamPrimitive => synchronisation::emit(values, instruction, Op::EndPrimitive),
        op::ControlBarrier | op::MemoryBarrier => synchronisation::barrier(values, instruction),
        op::AtomicLoad..=op::AtomicXor => synchronisation::atomic(values, instruction),
        op::Label | op::FunctionEnd => Err(Error::invalid("a block has no terminator")),
        _ => read_rare(values, instruction),
    }
}

/// Also refuses every instruction that the reader does not know.
#[cold]
fn read_rare(values: &mut Values, instruction: Instruction) -> Result<()> {
    match instruction.opcode() {
        opcode if let Some(operation) = subgroups::operation(opcode) => subgroups::read(values, instruction, operation),
        op::ImageSparseSampleImplicitLod..=op::ImageSparseDrefGather => images::sample(values, instruction),
        op::ImageSparseRead => images::texel_access(values, instruction),
        op::ImageSparseTexelsResident => images::is_resident(values, instruction),
        _ if !crate::subset::READS_EVERYTHING => Err(instruction.unsupported()),
        op::AtomicFAddEXT => synchronisation::atomic(values, instruction),
        op::BeginInvocationInterlockEXT => synchronisation::interlock(values, Op::BeginInterlock),
        op::EndInvocationInterlockEXT => synchronisation::interlock(values, Op::EndInterlock),
        op::SetMeshOutputsEXT => meshes::set_outputs(values, instruction),
        op::SDot..=op::SUDotAccSat => shorthands::integer_dot(values, instruction),
        op::CompositeConstructReplicateEXT => shorthands::replicate(values, instruction),
        op::ExpectKHR => shorthands::expect(values, instruction),
        op::AssumeTrueKHR => Ok(()),
        _ => rays::read(values, instruction),
    }
}

/// Adds an instruction of `stage` after which nothing has an effect.
pub(super) fn add_ending(values: &mut Values, op: Op, stage: Stage) -> Result<()> {
    values.require(stage)?;
    let always = values.builder().bool(true);
    values.builder().append(Record::new(op, Type::VOID, [always]));
    Ok(())
}
