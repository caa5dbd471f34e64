//! The rules that machine code can break.

use core::fmt;

use crate::error::{Error, Place};

macro_rules! rules {
    (errors { $($error:ident $error_text:literal)* } warnings { $($warning:ident $warning_text:literal)* }) => {
        /// A rule of the hardware, named for the way in which it is broken.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $error_text] $error,)*
            $(#[doc = $warning_text] $warning,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$error,)* $(Self::$warning,)*];

            /// What is wrong, in words.
            pub const fn text(self) -> &'static str {
                crate::names::nth_name!(self as usize; $($error_text,)* $($warning_text),*)
            }

            /// Whether code that breaks the rule is known to ship and work. Our own compiler obeys these too.
            pub const fn is_caution(self) -> bool {
                matches!(self, $(Self::$warning)|*)
            }
        }
    };
}

rules! {
    errors {
        NoEnd "the program has no end"
        UnknownCf "unknown control-flow instruction for this chip"
        UnknownAlu "unknown ALU operation for this chip"
        UnknownFetch "unknown fetch for this chip"
        LoneExtended "ALU_EXTENDED is not followed by an ALU clause"
        ClauseOutside "the clause reaches past the end of the code"
        GroupOverrunsClause "the group or its literals overrun the clause"
        SlotTaken "two operations of a group need the same slot"
        SlotOrder "the group is not in the order x, y, z, w, t"
        IncompleteOperation "an operation of several slots does not fill them"
        ReplicasDiffer "the slots of a replicated operation have different operands"
        SameDestination "two slots write different values to one register channel"
        ReservedValue "a field holds a reserved value"
        FixedSwizzle "the operation needs another bank swizzle"
        ReadPort "two registers need the same read port in the same cycle"
        TransConstants "slot t has more than two constant operands"
        TransCycle "slot t reads a register in a cycle that its constants take"
        ConstantPorts "the group reads too many different constants"
        ConstantMode "the constant file and the banks exclude each other"
        UnusedLiteral "an unused operand selects a literal"
        OncePerGroup "the group has more than one of: a predicate, an LDS access, a barrier, kills"
        MixedParameters "the group reads more than one interpolation parameter, or mixes INTERP_X with INTERP_Z"
        UpdateWithoutPredicate "only a PRED_SET may update the predicate or the execution mask"
        BarrierNotAlone "GROUP_BARRIER shares its group"
        UnlockedConstant "the constant is outside the lines that the clause locks"
        LockPastBank "the lock reaches past the end of its bank"
        IndexedHighBank "an indexed lock names bank 14 or 15"
        NoPreviousResult "PV or PS names a slot that the previous group of this clause did not fill"
        ArNotLoaded "AR is used without a load in an earlier group of this clause"
        ArInLoadingGroup "AR is used in a group that loads it"
        WrongMova "this chip loads its index with another MOVA"
        NoWaterfall "a clause with MOVA needs USES_WATERFALL on this chip"
        StaleRelative "this chip needs a group between a write and a read when either is relative"
        PredicateNotSet "the predicate is used without being set earlier in this clause"
        TemporaryNotWritten "a clause temporary is read before this clause writes it"
        TemporaryOutsideAlu "a clause temporary is used outside an ALU clause"
        MaskUpdateNotLast "an update of the execution mask does not end its clause"
        QueueEmpty "the LDS queue is read while empty"
        QueueLeft "an LDS result is still queued at a kill or at the end of the clause"
        IndexNotLoaded "an index register is used without a load in an earlier clause"
        ClauseInControlFlow "the clause overlaps the control-flow instructions"
        FetchAlignment "a fetch clause is not aligned to 16 bytes"
        FetchClauseLength "the fetch clause is too long for this chip"
        FetchClauseKind "this kind of clause cannot hold the fetch"
        FetchDependence "a fetch takes its address from an earlier fetch of the same clause"
        FetchStateNotSet "the gradients or offsets of the fetch are not set earlier in its clause"
        TargetOutside "the target is not the start of a control-flow instruction"
        BranchTarget "the target or pop count of a branch does not match its if"
        LoopTarget "the target of a loop instruction does not match its loop"
        Unbalanced "pushes, pops and loops are not properly nested"
        TooDeep "ifs and loops are nested more than 256 deep"
        StackSize "STACK_SIZE is too small"
        PushErratum "ALU_PUSH_BEFORE fails at this depth on this chip"
        EndOnCallFs "END_OF_PROGRAM on CALL_FS hangs the chip"
        ExportTarget "the stage has no such export target"
        ExportMissing "a compulsory export is missing"
        ExportDone "EXPORT_DONE is not on the last export of its type, and only there"
        ExportInControlFlow "an export is inside an if or a loop"
        ExportCount "the exports do not match the registers"
        ColourGap "a colour target below an enabled one is not exported or has no mask"
        KillNotEnabled "a kill needs a pixel shader with KILL_ENABLE"
        GprCount "the register is past NUM_GPRS"
        TooManyGprs "NUM_GPRS overlaps the clause temporaries"
        ScratchSize "the scratch access is past the ring's item size"
        LdsSize "the LDS allocation does not suit the code, the workgroup or the chip"
        LoopConstant "a loop needs a loop constant with a count"
        InputSetup "the pixel inputs do not match the registers"
        CachedFirstInstruction "a pixel shader needs UNCACHED_FIRST_INST on this chip"
        CounterPlace "the GDS access does not name a counter as this chip needs"
        StageInstruction "the stage has no such instruction"
        StageSetup "the chip lacks the stage, or so many streams, instances or vertices"
        ElementSize "a ring's element is not four dwords, or that of stream-out is three"
        RingSize "the ring's item sizes do not suit the write, each other or the chip"
        StreamOutBuffer "the stream-out buffer is not enabled for this stream alone, or the write is past its stride"
        FactorMissing "the control shader does not write every factor of its domain"
    }
    warnings {
        IntegerModifier "a float modifier is on an integer operand or result"
        TransPreviousCycle "slot t reads PV or PS in a cycle that its constants take"
        MuladdInTrans "MULADD is suspect in slot t on this chip"
        LdsSlot "an LDS access is not in slot x, or it or a queue read shares its group with another or with t"
        KillNotLast "a kill does not end its clause"
        MovaEndsClause "a load of AR ends its clause"
        BarrierClause "GROUP_BARRIER does not end its clause, or follows a kill, interpolation, predicate or use of AR"
        ExtendedPush "ALU_PUSH_BEFORE is suspect with ALU_EXTENDED"
        LoadOffset "LD may ignore its offsets"
        UnmarkedWrite "an acknowledged write lacks MARK"
        NoGprs "NUM_GPRS is zero, although the chip loads R0"
        NoBarrierBit "the BARRIER bit is clear"
        EndOnBranch "END_OF_PROGRAM is on a branch or a loop's end"
        VertexWithoutAlu "a vertex shader with no ALU clause is suspect on this chip"
        NoOpeningCut "a geometry shader that does not open with CUT_VERTEX is suspect on this chip"
        UntriedModifier "CLAMP or OMOD is on an operation, or on only a part of one, where Mesa's tables do not allow it"
        ForwardedDouble "PV or PS goes into or comes out of an operation on doubles"
        FetchBesideAddress "a fetch takes its address from a register whose other channels an earlier fetch of the clause writes"
    }
}

/// A broken rule, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Complaint {
    /// The offset of the instruction, in 32-bit words.
    pub word: u32,
    /// The rule.
    pub rule: Rule,
}

impl Rule {
    pub(crate) const fn at(self, word: usize) -> Complaint {
        Complaint { word: word as u32, rule: self }
    }
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Error::from(*self).fmt(f)
    }
}

impl core::error::Error for Complaint {}

impl From<Complaint> for Error {
    fn from(complaint: Complaint) -> Self {
        Self::invalid(complaint.rule.text()).at(Place::Word(complaint.word))
    }
}
