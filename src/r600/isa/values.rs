//! What the fields hold, and the limits that every generation shares.

/// The most 64-bit slots in an ALU clause, literal pairs included.
pub const ALU_CLAUSE_SLOTS: usize = 128;
/// The most literal dwords after a group.
pub const GROUP_LITERALS: usize = 4;
/// Register numbers, clause temporaries included.
pub const GPR_COUNT: u32 = 128;
/// With the usual four clause temporaries, the first of them.
pub const FIRST_CLAUSE_TEMPORARY: u32 = 124;
/// Constant banks.
pub const BANK_COUNT: u32 = 16;
/// The vec4 constants in a bank.
pub const BANK_SIZE: u32 = 4096;
/// The vec4 constants in a cache line.
pub const LINE_SIZE: u32 = 16;
/// An atomic counter.
pub const COUNTER_BYTES: u32 = 4;
/// The number of slot t; x to w are 0 to 3.
pub const TRANS_SLOT: usize = 4;

/// For each bank swizzle of a vector slot, the cycle in which each operand is read.
pub const VECTOR_READ_CYCLES: [[u8; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
/// For each bank swizzle of slot t, the cycle in which each operand is read.
pub const TRANS_READ_CYCLES: [[u8; 3]; 4] = [[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];

macro_rules! values {
    ($($(#[$about:meta])* $field:ident { $($(#[$doc:meta])* $name:ident = $value:literal)* $(; $($item:item)*)? })*) => {$(
        $(#[$about])*
        pub mod $field {
            $($(#[$doc])* #[doc = concat!("`", $value, "`.")] pub const $name: u32 = $value;)*
            $($($item)*)?
        }
    )*};
}

values! {
    /// An ALU operand's selector. Those below 128 are registers.
    sel {
        KCACHE0 = 128
        KCACHE1 = 160
        /// From Evergreen on.
        KCACHE2 = 256
        KCACHE3 = 288
        /// The selectors of one lock.
        KCACHE_SET_SIZE = 32
        /// The constant file of R600 and R700, which has 256 entries.
        CONSTANT_FILE = 256
        LDS_QUEUE_A = 219
        LDS_QUEUE_B = 220
        LDS_QUEUE_A_POP = 221
        LDS_QUEUE_B_POP = 222
        MASK_HI = 229
        MASK_LO = 230
        WAVE_ID = 231
        SIMD_ID = 232
        ENGINE_ID = 233
        DOUBLE_ONE_LOW = 244
        ZERO = 248
        ONE = 249
        ONE_INT = 250
        MINUS_ONE_INT = 251
        HALF = 252
        LITERAL = 253
        PV = 254
        PS = 255
        /// The first of 32 interpolation parameters, from Evergreen on.
        PARAMETER = 448
        ;
        /// The first selector of each lock.
        pub const KCACHE: [u32; 4] = [KCACHE0, KCACHE1, KCACHE2, KCACHE3];
    }
    /// A select in the swizzle of a fetch or an export. 0 to 3 are x to w.
    swizzle {
        ZERO = 4
        ONE = 5
        MASKED = 7
        ;
        /// The field that holds four selects.
        #[inline]
        pub const fn pack([x, y, z, w]: [u8; 4]) -> u32 {
            (x & 7) as u32 | ((y & 7) as u32) << 3 | ((z & 7) as u32) << 6 | ((w & 7) as u32) << 9
        }

        /// The four selects in a field.
        #[inline]
        pub const fn unpack(field: u32) -> [u8; 4] {
            [field as u8 & 7, (field >> 3) as u8 & 7, (field >> 6) as u8 & 7, (field >> 9) as u8 & 7]
        }
    }
    /// The order in which a vector slot reads its operands, where an operation fixes it.
    bank_swizzle { VECTOR_012 = 0 VECTOR_021 = 1 VECTOR_210 = 5 }
    /// The output scale.
    omod { OFF = 0 TIMES_2 = 1 TIMES_4 = 2 HALF = 3 }
    /// Which lanes run an ALU instruction, by their predicate.
    pred_sel { OFF = 0 ZERO = 2 ONE = 3 }
    /// What a relative operand adds to its register number. MOVA_GPR_INT goes with `LOOP`.
    index_mode { AR_X = 0 AR_W = 3 LOOP = 4 GLOBAL = 5 GLOBAL_AR_X = 6 }
    /// What is added to a bank, resource or sampler number.
    cf_index { NONE = 0 IDX0 = 1 IDX1 = 2 }
    /// What MOVA_INT loads on Cayman, given as its destination register.
    mova_target { AR = 0 IDX0 = 2 IDX1 = 3 }
    /// How many lines a constant-cache lock holds.
    lock_mode { NONE = 0 ONE_LINE = 1 TWO_LINES = 2 LOOP_INDEXED = 3 }
    /// The condition of a control-flow instruction.
    cond { ACTIVE = 0 FALSE = 1 }
    /// Where an export goes.
    export_type { PIXEL = 0 POSITION = 1 PARAMETER = 2 }
    /// An export's base, where it is not a colour target or a parameter.
    export_base { POSITION = 60 LAST_POSITION = 63 DEPTH = 61 }
    /// The bits of a memory write's type.
    memory_type {
        WRITE = 0
        INDEXED = 1
        /// From R700 on.
        ACKNOWLEDGED = 2
        /// The same bit on R600.
        READ = 2
    }
    /// What a memory instruction of a fetch or GDS clause does.
    mem_op { SCRATCH = 0 GDS = 4 TF_WRITE = 5 }
    /// What a buffer fetch adds to its index.
    fetch_type { VERTEX = 0 INSTANCE = 1 NO_INDEX_OFFSET = 2 }
    /// How a buffer fetch converts integers.
    num_format { NORM = 0 INT = 1 SCALED = 2 }
    /// Which bytes a buffer fetch swaps.
    endian_swap { NONE = 0 IN_16 = 1 IN_32 = 2 }
    /// The layout of what a buffer fetch reads.
    data_format {
        X8 = 1 XY8 = 7 XYZ8 = 44 XYZW8 = 26
        X16 = 5 XY16 = 15 XYZ16 = 45 XYZW16 = 31
        X16_FLOAT = 6 XY16_FLOAT = 16 XYZ16_FLOAT = 46 XYZW16_FLOAT = 32
        X32 = 13 XY32 = 29 XYZ32 = 47 XYZW32 = 34
        X32_FLOAT = 14 XY32_FLOAT = 30 XYZ32_FLOAT = 48 XYZW32_FLOAT = 35
        /// x is in the lowest bits, here and in the rest.
        XYZ10_W2 = 25
        XY4 = 2 XYZW4 = 11 X5_Y6_Z5 = 8 XYZ5_W1 = 10 X1_YZW5 = 12 XY11_Z10_FLOAT = 22
    }
}
