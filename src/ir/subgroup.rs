//! What a `Subgroup` instruction does, and the types that it takes.

use spirv::BuiltIn;

use super::attributes::stored_enum;
use super::{Ir, Op, Type, Value, Variable};

stored_enum! {
    /// What a subgroup operation does, under its SPIR-V name. Down to `QuadSwap` they are in SPIR-V's order. A value is a
    /// scalar or a vector, a ballot is an i32x4, and a lane is an integer.
    SubgroupOp {
        Elect "elect",
        All "all",
        Any "any",
        AllEqual "all_equal",
        /// \[value, lane\]
        Broadcast "broadcast",
        BroadcastFirst "broadcast_first",
        Ballot "ballot",
        InverseBallot "inverse_ballot",
        /// \[ballot, lane\]
        BallotBitExtract "ballot_bit_extract",
        /// The immediate is a SPIR-V group operation, here and from `IAdd` to `LogicalXor`.
        BallotBitCount "ballot_bit_count",
        BallotFindLsb "ballot_find_lsb",
        BallotFindMsb "ballot_find_msb",
        /// \[value, lane\], here and in the next three.
        Shuffle "shuffle",
        ShuffleXor "shuffle_xor",
        ShuffleUp "shuffle_up",
        ShuffleDown "shuffle_down",
        /// \[value, cluster size or partition's ballot?\], down to `LogicalXor`.
        IAdd "add",
        FAdd "fadd",
        IMul "mul",
        FMul "fmul",
        SMin "smin",
        UMin "umin",
        FMin "fmin",
        SMax "smax",
        UMax "umax",
        FMax "fmax",
        And "and",
        Or "or",
        Xor "xor",
        LogicalAnd "logical_and",
        LogicalOr "logical_or",
        LogicalXor "logical_xor",
        /// \[value, lane of the quad\]
        QuadBroadcast "quad_broadcast",
        /// \[value, constant direction\]
        QuadSwap "quad_swap",
        QuadAll "quad_all",
        QuadAny "quad_any",
        /// \[value, lane, cluster size?\]
        Rotate "rotate",
        /// Gives the ballot of the lanes that have the same value.
        Partition "partition",
    }
}

/// The immediate of a reduction: SPIR-V's numbers.
pub mod group_operation {
    /// Over all active lanes.
    pub const REDUCE: u16 = 0;
    /// Over this lane and those below.
    pub const INCLUSIVE_SCAN: u16 = 1;
    /// Over the lanes below.
    pub const EXCLUSIVE_SCAN: u16 = 2;
    /// Over the lanes of a cluster.
    pub const CLUSTERED_REDUCE: u16 = 3;
    /// Added to one of the first three, it keeps to the lanes of a partition.
    pub const PARTITIONED: u16 = 6;
}

const BALLOT: Type = Type::I32.with_lanes(4);

impl SubgroupOp {
    /// The operation that a reduction repeats.
    pub const fn combiner(self) -> Option<Op> {
        const COMBINERS: [Op; 16] = {
            use Op::*;
            [IAdd, FAdd, IMul, FMul, SMin, UMin, FMin, SMax, UMax, FMax, And, Or, Xor, And, Or, Xor]
        };
        let place = (self as usize).wrapping_sub(SubgroupOp::IAdd as usize);
        if place < COMBINERS.len() { Some(COMBINERS[place]) } else { None }
    }

    /// The bits of the scalar that a reduction of no lanes gives.
    pub fn identity(self, ty: Type) -> u64 {
        use SubgroupOp::*;
        let float = |value| super::float::from_f64(ty, value);
        match self {
            IMul => 1,
            FMul => float(1.0),
            FMin => float(f64::INFINITY),
            FMax => float(f64::NEG_INFINITY),
            SMin => ty.mask() >> 1,
            SMax => ty.mask() ^ ty.mask() >> 1,
            UMin | And | LogicalAnd => ty.mask(),
            _ => 0,
        }
    }

    /// Whether its SPIR-V instruction names the subgroup as its scope.
    #[cfg(any(front_end, feature = "spirv-write"))]
    pub(crate) fn has_scope(self) -> bool {
        !matches!(self, SubgroupOp::QuadAll | SubgroupOp::QuadAny | SubgroupOp::Partition)
    }

    #[cfg(any(front_end, feature = "spirv-write"))]
    pub(crate) fn has_group_operation(self) -> bool {
        self == SubgroupOp::BallotBitCount || self.combiner().is_some()
    }

    /// Whether it can have this `immediate` and these `operands`, and give a `result`.
    pub(crate) fn is_well_typed(self, immediate: u16, operands: &[Type], result: Type) -> bool {
        use SubgroupOp::*;
        use group_operation::*;
        let is_lane = |ty: Type| ty.is_int() && ty.lanes() == 1;
        let is_value = |ty: Type| ty.bits() != 0 && ty.lanes() <= 4;
        if self.combiner().is_some() {
            let suits = match self {
                FAdd | FMul | FMin | FMax => result.is_float(),
                LogicalAnd | LogicalOr | LogicalXor => result.scalar() == Type::BOOL,
                _ => result.is_int(),
            };
            let has_operands = match *operands {
                [value] => value == result && immediate <= EXCLUSIVE_SCAN,
                [value, BALLOT] => value == result && immediate.wrapping_sub(PARTITIONED) <= EXCLUSIVE_SCAN,
                [value, size] => value == result && is_lane(size) && immediate == CLUSTERED_REDUCE,
                _ => false,
            };
            return suits && has_operands && is_value(result);
        }
        let fits = match (self, operands) {
            (Elect, []) | (All | Any | QuadAll | QuadAny, [Type::BOOL]) | (InverseBallot, [BALLOT]) => {
                result == Type::BOOL
            }
            (AllEqual, &[value]) => is_value(value) && result == Type::BOOL,
            (Ballot, [Type::BOOL]) => result == BALLOT,
            (Partition, &[value]) => is_value(value) && result == BALLOT,
            (BallotBitExtract, &[BALLOT, lane]) => is_lane(lane) && result == Type::BOOL,
            (BallotBitCount | BallotFindLsb | BallotFindMsb, [BALLOT]) => is_lane(result),
            (BroadcastFirst, &[value]) => is_value(value) && result == value,
            (Rotate, &[value, lane, size]) => is_value(value) && result == value && is_lane(lane) && is_lane(size),
            (Broadcast | Shuffle | ShuffleXor | ShuffleUp | ShuffleDown, &[value, lane])
            | (QuadBroadcast | QuadSwap | Rotate, &[value, lane]) => {
                is_value(value) && result == value && is_lane(lane)
            }
            _ => false,
        };
        fits && immediate <= if self == BallotBitCount { EXCLUSIVE_SCAN } else { 0 }
    }
}

impl Ir<'_> {
    /// Whether it is a subgroup operation, or loads a built-in that tells of the subgroup.
    pub(crate) fn is_of_subgroup(&self, value: Value) -> bool {
        match self[value].op() {
            Op::Load => self.variable(self[value].base()).describes_subgroup(),
            op => op == Op::Subgroup,
        }
    }
}

impl Variable {
    pub(crate) fn describes_subgroup(&self) -> bool {
        use BuiltIn::*;
        let number = self.location.get();
        self.is(super::VariableFlags::BUILT_IN)
            && ((SubgroupSize as u32..=SubgroupLocalInvocationId as u32).contains(&number)
                || (SubgroupEqMask as u32..=SubgroupLtMask as u32).contains(&number))
    }
}
