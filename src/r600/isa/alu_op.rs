//! The ALU opcodes: one table, from which each look-up is a single read.

use super::alu1;
use crate::r600::Generation;

/// The slots in which an operation may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Slots {
    /// The generation lacks the operation.
    Absent = 0,
    /// One of x, y, z and w.
    Vector = 0x0F,
    /// Only t.
    Trans = 0x10,
    /// Any one slot.
    Any = 0x1F,
    /// Both x and y, or both z and w.
    Pair = 0x2F,
    /// x, y and z, and w too if the result goes there: a transcendental on Cayman.
    Three = 0x4F,
    /// All of x, y, z and w.
    Four = 0x6F,
}

impl Slots {
    /// One bit for each slot that may hold the operation, or a part of it: x is bit 0, and t is bit 4.
    #[cfg_attr(not(small), inline(always))]
    pub const fn mask(self) -> u8 {
        self as u8 & Self::Any as u8
    }

    /// Whether the operation takes more than one slot.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) const fn is_several(self) -> bool {
        self as u8 > Self::Any as u8
    }
}

bitflags::bitflags! {
    /// What an ALU operation is like.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AluFlags: u16 {
        /// The operands are floats, so NEG and ABS apply.
        const FLOAT_IN = 1 << 0;
        /// The result is a float.
        const FLOAT_OUT = 1 << 1;
        /// The first two operands may be swapped.
        const COMMUTES = 1 << 2;
        /// Discards pixels.
        const KILL = 1 << 3;
        /// May update the predicate and the execution mask.
        const PRED = 1 << 4;
        /// Loads AR, or on Cayman an index register.
        const MOVA = 1 << 5;
        /// Four slots make one result, which the next group finds in PV.x.
        const REDUCES = 1 << 6;
        /// Adds the result of the next slot.
        const CHAINS = 1 << 7;
        /// Reads an interpolation parameter.
        const INTERP = 1 << 8;
        /// Reaches the local data share; an [`LdsOp`](super::LdsOp) says how.
        const LDS = 1 << 9;
        /// Works on 64-bit floats.
        const DOUBLE = 1 << 10;
        /// Waits for the rest of the workgroup.
        const BARRIER = 1 << 11;
        /// Copies AR to an index register.
        const SETS_CF_INDEX = 1 << 12;
        /// Drivers are known to put CLAMP on it.
        const CLAMPS = 1 << 13;
        /// Drivers are known to put OMOD on it.
        const SCALES = 1 << 14;
    }
}

/// In place of the number of an operation that a generation lacks.
const NO: u32 = 0;

struct Row {
    op: AluOp,
    sources: u8,
    /// Before Evergreen, and from it on.
    numbers: [u32; 2],
    slots: [Slots; 4],
    flags: AluFlags,
}

macro_rules! alu_ops {
    ($($op:ident $name:literal $sources:literal $early:tt $late:tt [$($slots:ident)*] $($flag:ident)*;)*) => {
        /// An ALU operation. Those with three operands have the OP3 form, and the rest OP2.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum AluOp {
            $(#[doc = concat!("`", $name, "`")] $op,)*
        }

        const COUNT: usize = [$($name),*].len();
        const fn name_in(row: usize) -> &'static str {
            crate::names::nth_name!(row; $($name),*)
        }
        const ROWS: [Row; COUNT] = [$(Row {
            op: AluOp::$op,
            sources: $sources,
            numbers: [$early, $late],
            slots: [$(Slots::$slots),*],
            flags: AluFlags::empty()$(.union(AluFlags::$flag))*,
        }),*];
        const SOURCES: [u8; COUNT] = [$($sources),*];

        impl AluOp {
            /// Every operation, in the order of `op as u8`.
            pub const ALL: [Self; COUNT] = [$(Self::$op),*];
        }
    };
}

// Name, operands, number before Evergreen and from it on, slots by generation, flags.
alu_ops! {
    Add                    "ADD"                       2 0x00 0x00 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS SCALES;
    Mul                    "MUL"                       2 0x01 0x01 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS SCALES;
    MulIeee                "MUL_IEEE"                  2 0x02 0x02 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS SCALES;
    Max                    "MAX"                       2 0x03 0x03 [Any Any Any Vector] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    Min                    "MIN"                       2 0x04 0x04 [Any Any Any Vector] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    MaxDx10                "MAX_DX10"                  2 0x05 0x05 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS;
    MinDx10                "MIN_DX10"                  2 0x06 0x06 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS;
    Sete                   "SETE"                      2 0x08 0x08 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES;
    Setgt                  "SETGT"                     2 0x09 0x09 [Any Any Any Vector] FLOAT_IN FLOAT_OUT SCALES;
    Setge                  "SETGE"                     2 0x0A 0x0A [Any Any Any Vector] FLOAT_IN FLOAT_OUT;
    Setne                  "SETNE"                     2 0x0B 0x0B [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES;
    SeteDx10               "SETE_DX10"                 2 0x0C 0x0C [Any Any Any Vector] FLOAT_IN COMMUTES;
    SetgtDx10              "SETGT_DX10"                2 0x0D 0x0D [Any Any Any Vector] FLOAT_IN;
    SetgeDx10              "SETGE_DX10"                2 0x0E 0x0E [Any Any Any Vector] FLOAT_IN;
    SetneDx10              "SETNE_DX10"                2 0x0F 0x0F [Any Any Any Vector] FLOAT_IN COMMUTES;
    Fract                  "FRACT"                     1 0x10 0x10 [Any Any Any Vector] FLOAT_IN FLOAT_OUT;
    Trunc                  "TRUNC"                     1 0x11 0x11 [Any Any Any Vector] FLOAT_IN FLOAT_OUT CLAMPS;
    Ceil                   "CEIL"                      1 0x12 0x12 [Any Any Any Vector] FLOAT_IN FLOAT_OUT CLAMPS;
    Rndne                  "RNDNE"                     1 0x13 0x13 [Any Any Any Vector] FLOAT_IN FLOAT_OUT CLAMPS;
    Floor                  "FLOOR"                     1 0x14 0x14 [Any Any Any Vector] FLOAT_IN FLOAT_OUT CLAMPS;
    AshrInt                "ASHR_INT"                  2 0x70 0x15 [Trans Any Any Vector];
    LshrInt                "LSHR_INT"                  2 0x71 0x16 [Trans Any Any Vector];
    LshlInt                "LSHL_INT"                  2 0x72 0x17 [Trans Any Any Vector];
    Mov                    "MOV"                       1 0x19 0x19 [Any Any Any Vector] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    Nop                    "NOP"                       0 0x1A 0x1A [Any Any Any Vector];
    PredSetgtUint          "PRED_SETGT_UINT"           2 0x1E 0x1E [Any Any Any Vector] PRED;
    PredSetgeUint          "PRED_SETGE_UINT"           2 0x1F 0x1F [Any Any Any Vector] PRED;
    PredSete               "PRED_SETE"                 2 0x20 0x20 [Any Any Any Vector] FLOAT_IN COMMUTES PRED;
    PredSetgt              "PRED_SETGT"                2 0x21 0x21 [Any Any Any Vector] FLOAT_IN PRED;
    PredSetge              "PRED_SETGE"                2 0x22 0x22 [Any Any Any Vector] FLOAT_IN PRED;
    PredSetne              "PRED_SETNE"                2 0x23 0x23 [Any Any Any Vector] FLOAT_IN COMMUTES PRED;
    Kille                  "KILLE"                     2 0x2C 0x2C [Any Any Any Vector] FLOAT_IN COMMUTES KILL;
    Killgt                 "KILLGT"                    2 0x2D 0x2D [Any Any Any Vector] FLOAT_IN KILL;
    Killge                 "KILLGE"                    2 0x2E 0x2E [Any Any Any Vector] FLOAT_IN KILL;
    Killne                 "KILLNE"                    2 0x2F 0x2F [Any Any Any Vector] FLOAT_IN COMMUTES KILL;
    AndInt                 "AND_INT"                   2 0x30 0x30 [Any Any Any Vector] COMMUTES;
    OrInt                  "OR_INT"                    2 0x31 0x31 [Any Any Any Vector] COMMUTES;
    XorInt                 "XOR_INT"                   2 0x32 0x32 [Any Any Any Vector] COMMUTES;
    NotInt                 "NOT_INT"                   1 0x33 0x33 [Any Any Any Vector];
    AddInt                 "ADD_INT"                   2 0x34 0x34 [Any Any Any Vector] COMMUTES;
    SubInt                 "SUB_INT"                   2 0x35 0x35 [Any Any Any Vector];
    MaxInt                 "MAX_INT"                   2 0x36 0x36 [Any Any Any Vector] COMMUTES;
    MinInt                 "MIN_INT"                   2 0x37 0x37 [Any Any Any Vector] COMMUTES;
    MaxUint                "MAX_UINT"                  2 0x38 0x38 [Any Any Any Vector] COMMUTES;
    MinUint                "MIN_UINT"                  2 0x39 0x39 [Any Any Any Vector] COMMUTES;
    SeteInt                "SETE_INT"                  2 0x3A 0x3A [Any Any Any Vector] COMMUTES;
    SetgtInt               "SETGT_INT"                 2 0x3B 0x3B [Any Any Any Vector];
    SetgeInt               "SETGE_INT"                 2 0x3C 0x3C [Any Any Any Vector];
    SetneInt               "SETNE_INT"                 2 0x3D 0x3D [Any Any Any Vector] COMMUTES;
    SetgtUint              "SETGT_UINT"                2 0x3E 0x3E [Any Any Any Vector];
    SetgeUint              "SETGE_UINT"                2 0x3F 0x3F [Any Any Any Vector];
    KillgtUint             "KILLGT_UINT"               2 0x40 0x40 [Any Any Any Vector] KILL;
    KillgeUint             "KILLGE_UINT"               2 0x41 0x41 [Any Any Any Vector] KILL;
    PredSeteInt            "PRED_SETE_INT"             2 0x42 0x42 [Any Any Any Vector] COMMUTES PRED;
    PredSetgtInt           "PRED_SETGT_INT"            2 0x43 0x43 [Any Any Any Vector] PRED;
    PredSetgeInt           "PRED_SETGE_INT"            2 0x44 0x44 [Any Any Any Vector] PRED;
    PredSetneInt           "PRED_SETNE_INT"            2 0x45 0x45 [Any Any Any Vector] COMMUTES PRED;
    KilleInt               "KILLE_INT"                 2 0x46 0x46 [Any Any Any Vector] COMMUTES KILL;
    KillgtInt              "KILLGT_INT"                2 0x47 0x47 [Any Any Any Vector] KILL;
    KillgeInt              "KILLGE_INT"                2 0x48 0x48 [Any Any Any Vector] KILL;
    KillneInt              "KILLNE_INT"                2 0x49 0x49 [Any Any Any Vector] COMMUTES KILL;
    FltToInt               "FLT_TO_INT"                1 0x6B 0x50 [Trans Trans Vector Vector] FLOAT_IN;
    BfrevInt               "BFREV_INT"                 1 NO   0x51 [Absent Absent Any Vector];
    AddcUint               "ADDC_UINT"                 2 NO   0x52 [Absent Absent Any Vector] COMMUTES;
    SubbUint               "SUBB_UINT"                 2 NO   0x53 [Absent Absent Any Vector];
    GroupBarrier           "GROUP_BARRIER"             0 NO   0x54 [Absent Absent Any Vector] BARRIER;
    SetCfIdx0              "SET_CF_IDX0"               0 NO   0x58 [Absent Absent Any Absent] SETS_CF_INDEX;
    SetCfIdx1              "SET_CF_IDX1"               0 NO   0x59 [Absent Absent Any Absent] SETS_CF_INDEX;
    MulInt24               "MUL_INT24"                 2 NO   0x5B [Absent Absent Absent Vector] COMMUTES;
    MulhiInt24             "MULHI_INT24"               2 NO   0x5C [Absent Absent Absent Vector] COMMUTES;
    FltToIntTrunc          "FLT_TO_INT_TRUNC"          1 NO   0x5D [Absent Absent Absent Vector] FLOAT_IN;
    ExpIeee                "EXP_IEEE"                  1 0x61 0x81 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    LogClamped             "LOG_CLAMPED"               1 0x62 0x82 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    LogIeee                "LOG_IEEE"                  1 0x63 0x83 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    RecipClamped           "RECIP_CLAMPED"             1 0x64 0x84 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    RecipFf                "RECIP_FF"                  1 0x65 0x85 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS;
    RecipIeee              "RECIP_IEEE"                1 0x66 0x86 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    RecipsqrtClamped       "RECIPSQRT_CLAMPED"         1 0x67 0x87 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    RecipsqrtFf            "RECIPSQRT_FF"              1 0x68 0x88 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS;
    RecipsqrtIeee          "RECIPSQRT_IEEE"            1 0x69 0x89 [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    SqrtIeee               "SQRT_IEEE"                 1 0x6A 0x8A [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    Sin                    "SIN"                       1 0x6E 0x8D [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    Cos                    "COS"                       1 0x6F 0x8E [Trans Trans Trans Three] FLOAT_IN FLOAT_OUT CLAMPS SCALES;
    MulloInt               "MULLO_INT"                 2 0x73 0x8F [Trans Trans Trans Four] COMMUTES;
    MulhiInt               "MULHI_INT"                 2 0x74 0x90 [Trans Trans Trans Four] COMMUTES;
    MulloUint              "MULLO_UINT"                2 0x75 0x91 [Trans Trans Trans Four] COMMUTES;
    MulhiUint              "MULHI_UINT"                2 0x76 0x92 [Trans Trans Trans Four] COMMUTES;
    RecipInt               "RECIP_INT"                 1 0x77 0x93 [Trans Trans Trans Absent];
    RecipUint              "RECIP_UINT"                1 0x78 0x94 [Trans Trans Trans Absent];
    Recip64                "RECIP_64"                  2 NO   0x95 [Absent Absent Trans Three] DOUBLE;
    RecipClamped64         "RECIP_CLAMPED_64"          2 NO   0x96 [Absent Absent Trans Three] DOUBLE;
    Recipsqrt64            "RECIPSQRT_64"              2 NO   0x97 [Absent Absent Trans Three] DOUBLE;
    RecipsqrtClamped64     "RECIPSQRT_CLAMPED_64"      2 NO   0x98 [Absent Absent Trans Three] DOUBLE;
    Sqrt64                 "SQRT_64"                   2 NO   0x99 [Absent Absent Trans Three] DOUBLE;
    FltToUint              "FLT_TO_UINT"               1 0x79 0x9A [Trans Trans Trans Vector] FLOAT_IN;
    IntToFlt               "INT_TO_FLT"                1 0x6C 0x9B [Trans Trans Trans Vector] FLOAT_OUT CLAMPS;
    UintToFlt              "UINT_TO_FLT"               1 0x6D 0x9C [Trans Trans Trans Vector] FLOAT_OUT CLAMPS;
    BfmInt                 "BFM_INT"                   2 NO   0xA0 [Absent Absent Vector Vector];
    Flt32ToFlt16           "FLT32_TO_FLT16"            1 NO   0xA2 [Absent Absent Vector Vector] FLOAT_IN;
    Flt16ToFlt32           "FLT16_TO_FLT32"            1 NO   0xA3 [Absent Absent Vector Vector] FLOAT_OUT CLAMPS;
    Ubyte0Flt              "UBYTE0_FLT"                1 NO   0xA4 [Absent Absent Vector Vector] FLOAT_OUT;
    Ubyte1Flt              "UBYTE1_FLT"                1 NO   0xA5 [Absent Absent Vector Vector] FLOAT_OUT;
    Ubyte2Flt              "UBYTE2_FLT"                1 NO   0xA6 [Absent Absent Vector Vector] FLOAT_OUT;
    Ubyte3Flt              "UBYTE3_FLT"                1 NO   0xA7 [Absent Absent Vector Vector] FLOAT_OUT;
    BcntInt                "BCNT_INT"                  1 NO   0xAA [Absent Absent Vector Vector];
    FfbhUint               "FFBH_UINT"                 1 NO   0xAB [Absent Absent Vector Vector];
    FfblInt                "FFBL_INT"                  1 NO   0xAC [Absent Absent Vector Vector];
    FfbhInt                "FFBH_INT"                  1 NO   0xAD [Absent Absent Vector Vector];
    DotIeee                "DOT_IEEE"                  2 NO   0xAF [Absent Absent Vector Vector] FLOAT_IN FLOAT_OUT COMMUTES CHAINS CLAMPS SCALES;
    FltToIntFloor          "FLT_TO_INT_FLOOR"          1 NO   0xB1 [Absent Absent Vector Vector] FLOAT_IN;
    MulhiUint24            "MULHI_UINT24"              2 NO   0xB2 [Absent Absent Vector Vector] COMMUTES;
    Mbcnt32hiInt           "MBCNT_32HI_INT"            1 NO   0xB3 [Absent Absent Vector Vector];
    MulUint24              "MUL_UINT24"                2 NO   0xB5 [Absent Absent Vector Vector] COMMUTES;
    Mbcnt32loAccumPrevInt  "MBCNT_32LO_ACCUM_PREV_INT" 1 NO   0xB7 [Absent Absent Vector Vector];
    Sete64                 "SETE_64"                   2 NO   0xB8 [Absent Absent Vector Vector] DOUBLE;
    Setne64                "SETNE_64"                  2 NO   0xB9 [Absent Absent Vector Vector] DOUBLE;
    Setgt64                "SETGT_64"                  2 NO   0xBA [Absent Absent Vector Vector] DOUBLE;
    Setge64                "SETGE_64"                  2 NO   0xBB [Absent Absent Vector Vector] DOUBLE;
    Min64                  "MIN_64"                    2 NO   0xBC [Absent Absent Vector Vector] DOUBLE;
    Max64                  "MAX_64"                    2 NO   0xBD [Absent Absent Vector Vector] DOUBLE;
    Dot4                   "DOT4"                      2 0x50 0xBE [Four Four Four Four] FLOAT_IN FLOAT_OUT COMMUTES REDUCES CLAMPS SCALES;
    Dot4Ieee               "DOT4_IEEE"                 2 0x51 0xBF [Four Four Four Four] FLOAT_IN FLOAT_OUT COMMUTES REDUCES CLAMPS SCALES;
    Cube                   "CUBE"                      2 0x52 0xC0 [Four Four Four Four] FLOAT_IN FLOAT_OUT;
    Max4                   "MAX4"                      1 0x53 0xC1 [Four Four Four Four] FLOAT_IN FLOAT_OUT REDUCES CLAMPS SCALES;
    Frexp64                "FREXP_64"                  1 0x07 0xC4 [Vector Vector Vector Vector] DOUBLE;
    Ldexp64                "LDEXP_64"                  2 0x7A 0xC5 [Vector Vector Vector Vector] DOUBLE;
    Fract64                "FRACT_64"                  1 0x7B 0xC6 [Vector Vector Vector Vector] DOUBLE;
    PredSetgt64            "PRED_SETGT_64"             2 0x7C 0xC7 [Vector Vector Vector Vector] DOUBLE PRED;
    PredSete64             "PRED_SETE_64"              2 0x7D 0xC8 [Vector Vector Vector Vector] DOUBLE PRED;
    PredSetge64            "PRED_SETGE_64"             2 0x7E 0xC9 [Vector Vector Vector Vector] DOUBLE PRED;
    Mul64                  "MUL_64"                    2 0x1B 0xCA [Vector Vector Vector Four] DOUBLE;
    Add64                  "ADD_64"                    2 0x17 0xCB [Vector Vector Vector Vector] DOUBLE;
    MovaInt                "MOVA_INT"                  1 0x18 0xCC [Vector Vector Vector Vector] MOVA;
    Flt64ToFlt32           "FLT64_TO_FLT32"            1 0x1C 0xCD [Vector Vector Vector Vector] DOUBLE;
    Flt32ToFlt64           "FLT32_TO_FLT64"            1 0x1D 0xCE [Vector Vector Vector Vector] DOUBLE;
    Dot                    "DOT"                       2 NO   0xD0 [Absent Absent Vector Vector] FLOAT_IN FLOAT_OUT COMMUTES CHAINS SCALES;
    InterpXy               "INTERP_XY"                 2 NO   0xD6 [Absent Absent Four Four] INTERP;
    InterpZw               "INTERP_ZW"                 2 NO   0xD7 [Absent Absent Four Four] INTERP;
    InterpX                "INTERP_X"                  2 NO   0xD8 [Absent Absent Pair Pair] INTERP;
    InterpZ                "INTERP_Z"                  2 NO   0xD9 [Absent Absent Pair Pair] INTERP;
    InterpLoadP0           "INTERP_LOAD_P0"            1 NO   0xE0 [Absent Absent Vector Vector] INTERP;
    InterpLoadP10          "INTERP_LOAD_P10"           1 NO   0xE1 [Absent Absent Vector Vector] INTERP;
    InterpLoadP20          "INTERP_LOAD_P20"           1 NO   0xE2 [Absent Absent Vector Vector] INTERP;
    BfeUint                "BFE_UINT"                  3 NO   0x04 [Absent Absent Vector Vector];
    BfeInt                 "BFE_INT"                   3 NO   0x05 [Absent Absent Vector Vector];
    BfiInt                 "BFI_INT"                   3 NO   0x06 [Absent Absent Vector Vector];
    Fma                    "FMA"                       3 NO   0x07 [Absent Absent Vector Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS;
    MuladdInt24            "MULADD_INT24"              3 NO   0x08 [Absent Absent Absent Vector] COMMUTES;
    Cndne64                "CNDNE_64"                  3 NO   0x09 [Absent Absent Vector Vector] DOUBLE;
    Fma64                  "FMA_64"                    3 NO   0x0A [Absent Absent Vector Four] DOUBLE;
    BitAlignInt            "BIT_ALIGN_INT"             3 NO   0x0C [Absent Absent Vector Vector];
    ByteAlignInt           "BYTE_ALIGN_INT"            3 NO   0x0D [Absent Absent Vector Vector];
    MuladdUint24           "MULADD_UINT24"             3 NO   0x10 [Absent Absent Vector Vector] COMMUTES;
    LdsIdxOp               "LDS_IDX_OP"                3 NO   0x11 [Absent Absent Vector Vector] LDS;
    Muladd                 "MULADD"                    3 0x10 0x14 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS;
    MuladdM2               "MULADD_M2"                 3 0x11 0x15 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS;
    MuladdM4               "MULADD_M4"                 3 0x12 0x16 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS;
    MuladdD2               "MULADD_D2"                 3 0x13 0x17 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS;
    MuladdIeee             "MULADD_IEEE"               3 0x14 0x18 [Any Any Any Vector] FLOAT_IN FLOAT_OUT COMMUTES CLAMPS;
    Cnde                   "CNDE"                      3 0x18 0x19 [Any Any Any Vector] FLOAT_IN FLOAT_OUT;
    Cndgt                  "CNDGT"                     3 0x19 0x1A [Any Any Any Vector] FLOAT_IN FLOAT_OUT;
    Cndge                  "CNDGE"                     3 0x1A 0x1B [Any Any Any Vector] FLOAT_IN FLOAT_OUT;
    CndeInt                "CNDE_INT"                  3 0x1C 0x1C [Any Any Any Vector];
    CndgtInt               "CNDGT_INT"                 3 0x1D 0x1D [Any Any Any Vector];
    CndgeInt               "CNDGE_INT"                 3 0x1E 0x1E [Any Any Any Vector];
    Mova                   "MOVA"                      1 0x15 NO   [Vector Vector Absent Absent] FLOAT_IN MOVA;
    MovaFloor              "MOVA_FLOOR"                1 0x16 NO   [Vector Vector Absent Absent] FLOAT_IN MOVA;
    MovaGprInt             "MOVA_GPR_INT"              1 0x60 NO   [Trans Absent Absent Absent] MOVA;
    MuladdIeeeM2           "MULADD_IEEE_M2"            3 0x15 NO   [Any Any Absent Absent] FLOAT_IN FLOAT_OUT COMMUTES;
    MuladdIeeeM4           "MULADD_IEEE_M4"            3 0x16 NO   [Any Any Absent Absent] FLOAT_IN FLOAT_OUT COMMUTES;
    MuladdIeeeD2           "MULADD_IEEE_D2"            3 0x17 NO   [Any Any Absent Absent] FLOAT_IN FLOAT_OUT COMMUTES;
}

/// Where [`Tables::ops`] has the OP3 numbers.
const OP3_KEYS: usize = 256;

struct Tables {
    flags: [AluFlags; COUNT],
    slots: [[Slots; 4]; COUNT],
    inst: [[u16; 4]; COUNT],
    ops: [[Option<AluOp>; OP3_KEYS + 32]; 4],
}

const TABLES: Tables = {
    let mut tables = Tables {
        flags: [AluFlags::empty(); COUNT],
        slots: [[Slots::Absent; 4]; COUNT],
        inst: [[0; 4]; COUNT],
        ops: [[None; OP3_KEYS + 32]; 4],
    };
    let mut cell = 0;
    while cell < COUNT * 4 {
        let (at, column) = (cell / 4, cell % 4);
        let (row, generation) = (&ROWS[at], Generation::ALL[column]);
        let number = row.numbers[generation.is_evergreen_or_later() as usize];
        let (field, keys) =
            if row.sources == 3 { (alu1::OP3_INST, OP3_KEYS) } else { (alu1::OP2_INST.on(generation), 0) };
        tables.flags[at] = row.flags;
        tables.slots[at] = row.slots;
        if row.slots[column].mask() != 0 {
            assert!(tables.ops[column][keys + number as usize].is_none(), "two operations share a number");
            tables.ops[column][keys + number as usize] = Some(row.op);
            tables.inst[at][column] = alu1::INST.get(field.put(number)) as u16;
        }
        cell += 1;
    }
    tables
};
const FLAGS: &[AluFlags; COUNT] = &TABLES.flags;
const SLOTS: &[[Slots; 4]; COUNT] = &TABLES.slots;
const INSTS: &[[u16; 4]; COUNT] = &TABLES.inst;
const OPS: &[[Option<AluOp>; OP3_KEYS + 32]; 4] = &TABLES.ops;

impl AluOp {
    /// The optimiser can lose the range of an opcode that came out of an `Option`, and would then keep a panic.
    #[cfg_attr(not(small), inline(always))]
    const fn row(self) -> usize {
        if (self as usize) < COUNT { self as usize } else { 0 }
    }

    /// The name in listings.
    pub const fn name(self) -> &'static str {
        name_in(self.row())
    }

    /// How many operands it reads.
    #[cfg_attr(not(small), inline(always))]
    pub const fn sources(self) -> usize {
        SOURCES[self.row()] as usize
    }

    /// Whether it has the OP3 form, which always writes its destination and has no ABS or OMOD.
    #[cfg_attr(not(small), inline(always))]
    pub const fn is_op3(self) -> bool {
        self.sources() == 3
    }

    /// What it is like.
    #[cfg_attr(not(small), inline(always))]
    pub const fn flags(self) -> AluFlags {
        FLAGS[self.row()]
    }

    /// Whether it has any of `flags`.
    #[cfg_attr(not(small), inline(always))]
    pub const fn has(self, flags: AluFlags) -> bool {
        self.flags().intersects(flags)
    }

    /// Where it may run.
    #[cfg_attr(not(small), inline(always))]
    pub const fn slots(self, generation: Generation) -> Slots {
        SLOTS[self.row()][generation as usize]
    }

    /// Whether `generation` has it.
    #[cfg_attr(not(small), inline(always))]
    pub const fn exists(self, generation: Generation) -> bool {
        self.slots(generation).mask() != 0
    }

    /// Its number, in place in word 1.
    #[cfg_attr(not(small), inline(always))]
    pub const fn encode(self, generation: Generation) -> u32 {
        alu1::INST.put(INSTS[self.row()][generation as usize] as u32)
    }

    /// The operation in an instruction's word 1.
    #[cfg_attr(not(small), inline(always))]
    pub const fn decode(word1: u32, generation: Generation) -> Option<Self> {
        let ops = &OPS[generation as usize];
        if alu1::IS_OP3.is_set(word1) {
            return ops[OP3_KEYS + alu1::OP3_INST.get(word1) as usize];
        }
        let number = alu1::OP2_INST.on(generation).get(word1) as usize;
        if number < OP3_KEYS { ops[number] } else { None }
    }
}
