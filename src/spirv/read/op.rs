//! The opcodes as plain numbers, so that the reader matches on a word without first looking it up.

#![allow(non_upper_case_globals)]

macro_rules! numbers {
    ($visibility:vis $kind:ident: $($name:ident)*) => { $($visibility const $name: u32 = spirv::$kind::$name as u32;)* };
}
pub(super) use numbers;

numbers! {
    pub(super) Op:
    Nop Undef SourceContinued Source SourceExtension Name MemberName String Line NoLine ModuleProcessed Extension
    ExtInstImport ExtInst MemoryModel EntryPoint ExecutionMode ExecutionModeId Capability TypeVoid TypeBool TypeInt
    TypeFloat TypeVector TypeMatrix TypeImage TypeSampler TypeSampledImage TypeArray TypeRuntimeArray TypeStruct
    TypePointer TypeFunction TypeForwardPointer TypeRayQueryKHR TypeAccelerationStructureKHR ConstantTrue ConstantFalse
    Constant ConstantComposite ConstantNull SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite
    SpecConstantOp Function FunctionParameter FunctionEnd FunctionCall Variable ImageTexelPointer Load Store CopyMemory
    AccessChain InBoundsAccessChain PtrAccessChain ArrayLength Decorate MemberDecorate DecorateId DecorateString
    MemberDecorateString DecorationGroup GroupDecorate VectorExtractDynamic VectorInsertDynamic VectorShuffle
    CompositeConstruct CompositeExtract CompositeInsert CopyObject CopyLogical Transpose SampledImage
    ImageSampleImplicitLod ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod ImageSampleProjImplicitLod
    ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod ImageFetch ImageGather ImageDrefGather ImageRead
    ImageWrite Image ImageQuerySizeLod ImageQueryLod ImageQueryLevels ImageQuerySamples ConvertFToU ConvertFToS
    ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16 ConvertPtrToU ConvertUToPtr Bitcast SNegate FNegate
    IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod VectorTimesScalar MatrixTimesScalar
    VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
    OuterProduct Dot IAddCarry ISubBorrow UMulExtended SMulExtended Any All IsNan IsInf LogicalEqual
    LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual
    SGreaterThanEqual ULessThan SLessThan ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual FOrdLessThan
    FUnordLessThan FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual
    FUnordGreaterThanEqual ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not
    BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount DPdx FwidthCoarse EmitVertex EndPrimitive
    EmitStreamVertex EndStreamPrimitive ControlBarrier MemoryBarrier AtomicLoad AtomicStore AtomicExchange
    AtomicCompareExchange AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax
    AtomicUMax AtomicAnd AtomicOr AtomicXor Phi LoopMerge SelectionMerge Label Branch BranchConditional Switch Kill Return
    ReturnValue Unreachable TerminateInvocation DemoteToHelperInvocation IsHelperInvocationEXT TraceRayKHR
    ExecuteCallableKHR ConvertUToAccelerationStructureKHR IgnoreIntersectionKHR TerminateRayKHR ReportIntersectionKHR
    RayQueryInitializeKHR RayQueryTerminateKHR RayQueryGenerateIntersectionKHR RayQueryConfirmIntersectionKHR
    RayQueryProceedKHR TraceNV ExecuteCallableNV IgnoreIntersectionNV TerminateRayNV ImageSparseSampleImplicitLod
    ImageSparseDrefGather ImageSparseTexelsResident ImageSparseRead BeginInvocationInterlockEXT EndInvocationInterlockEXT
    SetMeshOutputsEXT EmitMeshTasksEXT AtomicFAddEXT PtrEqual PtrNotEqual PtrDiff SDot UDot SDotAccSat UDotAccSat
    SUDotAccSat ExpectKHR AssumeTrueKHR ConstantCompositeReplicateEXT SpecConstantCompositeReplicateEXT
    CompositeConstructReplicateEXT
}
