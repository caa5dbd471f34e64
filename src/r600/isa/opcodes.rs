//! The control-flow, fetch, LDS and RAT opcodes, with their numbers on each generation.

use super::cf1;
use crate::r600::Generation;

/// In place of the number of an operation that a generation lacks.
const NO: u8 = u8::MAX;

/// The numbers of an operation that came with Evergreen.
const fn late(number: u8) -> [u8; 4] {
    [NO, NO, number, number]
}

macro_rules! opcodes {
    ($($(#[$about:meta])* $kind:ident below $limit:literal { $($op:ident $name:literal $numbers:expr;)* })*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum $kind {
            $(#[doc = concat!("`", $name, "`")] $op,)*
        }

        impl $kind {
            const COUNT: usize = [$($name),*].len();
            const NUMBERS: &[[u8; 4]; Self::COUNT] = &[$($numbers),*];
            const BY_NUMBER: &[[Option<Self>; 4]; $limit] = &{
                let mut table = [[None; 4]; $limit];
                let mut cell = 0;
                while cell < Self::COUNT * 4 {
                    let number = Self::NUMBERS[cell / 4][cell % 4];
                    if number != NO {
                        assert!(table[number as usize][cell % 4].is_none(), "two operations share a number");
                        table[number as usize][cell % 4] = Some([$(Self::$op),*][cell / 4]);
                    }
                    cell += 1;
                }
                table
            };

            /// As `AluOp::row`.
            #[inline]
            const fn row(self) -> usize {
                if (self as usize) < Self::COUNT { self as usize } else { 0 }
            }

            /// The name in listings.
            pub const fn name(self) -> &'static str {
                crate::names::nth_name!(self.row(); $($name),*)
            }

            /// Whether `generation` has it.
            #[inline]
            pub const fn exists(self, generation: Generation) -> bool {
                self.number(generation) != NO as u32
            }

            /// Its number, on a generation that has it.
            #[inline]
            pub const fn number(self, generation: Generation) -> u32 {
                Self::NUMBERS[self.row()][generation as usize] as u32
            }

            /// The operation with this number.
            #[inline]
            pub const fn from_number(number: u32, generation: Generation) -> Option<Self> {
                if number < $limit { Self::BY_NUMBER[number as usize][generation as usize] } else { None }
            }
        }
    )*};
}

opcodes! {
    /// A control-flow instruction other than an ALU clause's marker.
    CfOp below 96 {
        Nop                  "NOP"                    [0x00, 0x00, 0x00, 0x00];
        Tex                  "TEX"                    [0x01, 0x01, 0x01, 0x01];
        Vtx                  "VTX"                    [0x02, 0x02, 0x02, NO];
        VtxTc                "VTX_TC"                 [0x03, 0x03, NO, NO];
        Gds                  "GDS"                    [NO, NO, 0x03, 0x03];
        LoopStart            "LOOP_START"             [0x04, 0x04, 0x04, 0x04];
        LoopEnd              "LOOP_END"               [0x05, 0x05, 0x05, 0x05];
        LoopStartDx10        "LOOP_START_DX10"        [0x06, 0x06, 0x06, 0x06];
        LoopStartNoAl        "LOOP_START_NO_AL"       [0x07, 0x07, 0x07, 0x07];
        LoopContinue         "LOOP_CONTINUE"          [0x08, 0x08, 0x08, 0x08];
        LoopBreak            "LOOP_BREAK"             [0x09, 0x09, 0x09, 0x09];
        Jump                 "JUMP"                   [0x0A, 0x0A, 0x0A, 0x0A];
        Push                 "PUSH"                   [0x0B, 0x0B, 0x0B, 0x0B];
        Else                 "ELSE"                   [0x0D, 0x0D, 0x0D, 0x0D];
        Pop                  "POP"                    [0x0E, 0x0E, 0x0E, 0x0E];
        Call                 "CALL"                   [0x12, 0x12, 0x12, 0x12];
        CallFs               "CALL_FS"                [0x13, 0x13, 0x13, 0x13];
        Return               "RETURN"                 [0x14, 0x14, 0x14, 0x14];
        EmitVertex           "EMIT_VERTEX"            [0x15, 0x15, 0x15, 0x15];
        EmitCutVertex        "EMIT_CUT_VERTEX"        [0x16, 0x16, 0x16, 0x16];
        CutVertex            "CUT_VERTEX"             [0x17, 0x17, 0x17, 0x17];
        WaitAck              "WAIT_ACK"               [NO, 0x1A, 0x1A, 0x1A];
        TexAck               "TEX_ACK"                [NO, 0x1B, 0x1B, 0x1B];
        VtxAck               "VTX_ACK"                [NO, 0x1C, 0x1C, NO];
        End                  "END"                    [NO, NO, NO, 0x20];
        MemStream            "MEM_STREAM"             [0x20, 0x20, 0x40, 0x40];
        MemScratch           "MEM_SCRATCH"            [0x24, 0x24, 0x50, 0x50];
        MemRing              "MEM_RING"               [0x26, 0x26, 0x52, 0x52];
        MemRing1             "MEM_RING1"              [NO, NO, 0x58, 0x58];
        MemRing2             "MEM_RING2"              [NO, NO, 0x59, 0x59];
        MemRing3             "MEM_RING3"              [NO, NO, 0x5A, 0x5A];
        Export               "EXPORT"                 [0x27, 0x27, 0x53, 0x53];
        ExportDone           "EXPORT_DONE"            [0x28, 0x28, 0x54, 0x54];
        MemRat               "MEM_RAT"                [NO, NO, 0x56, 0x56];
        MemRatCacheless      "MEM_RAT_CACHELESS"      [NO, NO, 0x57, 0x57];
    }
    /// The kind of an ALU clause's marker.
    CfAluOp below 16 {
        Plain             "ALU"                    [0x08, 0x08, 0x08, 0x08];
        PushBefore        "ALU_PUSH_BEFORE"        [0x09, 0x09, 0x09, 0x09];
        PopAfter          "ALU_POP_AFTER"          [0x0A, 0x0A, 0x0A, 0x0A];
        Pop2After         "ALU_POP2_AFTER"         [0x0B, 0x0B, 0x0B, 0x0B];
        Extended          "ALU_EXTENDED"           [NO, NO, 0x0C, 0x0C];
        Continue          "ALU_CONTINUE"           [0x0D, 0x0D, 0x0D, NO];
        Break             "ALU_BREAK"              [0x0E, 0x0E, 0x0E, NO];
        ElseAfter         "ALU_ELSE_AFTER"         [0x0F, 0x0F, 0x0F, 0x0F];
    }
    /// An instruction of a fetch clause. `Memory` reads scratch memory when its MEM_OP field is 0.
    FetchOp below 32 {
        Fetch                "FETCH"                  [0x00, 0x00, 0x00, 0x00];
        Semantic             "SEMANTIC"               [0x01, 0x01, 0x01, 0x01];
        Memory               "MEMORY"                 [NO, 0x02, 0x02, 0x02];
        Ld                   "LD"                     [0x03, 0x03, 0x03, 0x03];
        GetTextureResinfo    "GET_TEXTURE_RESINFO"    [0x04, 0x04, 0x04, 0x04];
        GetNumberOfSamples   "GET_NUMBER_OF_SAMPLES"  [0x05, 0x05, 0x05, 0x05];
        GetLod               "GET_LOD"                [0x06, 0x06, 0x06, 0x06];
        GetGradientsH        "GET_GRADIENTS_H"        [0x07, 0x07, 0x07, 0x07];
        GetGradientsV        "GET_GRADIENTS_V"        [0x08, 0x08, 0x08, 0x08];
        SetTextureOffsets    "SET_TEXTURE_OFFSETS"    [NO, NO, 0x09, 0x09];
        KeepGradients        "KEEP_GRADIENTS"         [NO, 0x0A, 0x0A, 0x0A];
        SetGradientsH        "SET_GRADIENTS_H"        [0x0B, 0x0B, 0x0B, 0x0B];
        SetGradientsV        "SET_GRADIENTS_V"        [0x0C, 0x0C, 0x0C, 0x0C];
        SetCubemapIndex      "SET_CUBEMAP_INDEX"      [0x0E, 0x0E, NO, NO];
        GetBufferResinfo     "GET_BUFFER_RESINFO"     [NO, NO, 0x0E, 0x0E];
        Fetch4               "FETCH4"                 [0x0F, 0x0F, NO, NO];
        Sample               "SAMPLE"                 [0x10, 0x10, 0x10, 0x10];
        SampleL              "SAMPLE_L"               [0x11, 0x11, 0x11, 0x11];
        SampleLb             "SAMPLE_LB"              [0x12, 0x12, 0x12, 0x12];
        SampleLz             "SAMPLE_LZ"              [0x13, 0x13, 0x13, 0x13];
        SampleG              "SAMPLE_G"               [0x14, 0x14, 0x14, 0x14];
        Gather4              "GATHER4"                [NO, NO, 0x15, 0x15];
        Gather4O             "GATHER4_O"              [NO, NO, 0x17, 0x17];
        SampleC              "SAMPLE_C"               [0x18, 0x18, 0x18, 0x18];
        SampleCL             "SAMPLE_C_L"             [0x19, 0x19, 0x19, 0x19];
        SampleCLb            "SAMPLE_C_LB"            [0x1A, 0x1A, 0x1A, 0x1A];
        SampleCLz            "SAMPLE_C_LZ"            [0x1B, 0x1B, 0x1B, 0x1B];
        SampleCG             "SAMPLE_C_G"             [0x1C, 0x1C, 0x1C, 0x1C];
        Gather4C             "GATHER4_C"              [NO, NO, 0x1D, 0x1D];
        Gather4CO            "GATHER4_C_O"            [NO, NO, 0x1F, 0x1F];
    }
    /// An access to the local or the global data share. The first operand is an address in bytes.
    LdsOp below 64 {
        Add                  "LDS_ADD"                late(0x00);
        Sub                  "LDS_SUB"                late(0x01);
        MinInt               "LDS_MIN_INT"            late(0x05);
        MaxInt               "LDS_MAX_INT"            late(0x06);
        MinUint              "LDS_MIN_UINT"           late(0x07);
        MaxUint              "LDS_MAX_UINT"           late(0x08);
        And                  "LDS_AND"                late(0x09);
        Or                   "LDS_OR"                 late(0x0A);
        Xor                  "LDS_XOR"                late(0x0B);
        Mskor                "LDS_MSKOR"              late(0x0C);
        Write                "LDS_WRITE"              late(0x0D);
        WriteRel             "LDS_WRITE_REL"          late(0x0E);
        Write2               "LDS_WRITE2"             late(0x0F);
        CmpStore             "LDS_CMP_STORE"          late(0x10);
        ByteWrite            "LDS_BYTE_WRITE"         late(0x12);
        ShortWrite           "LDS_SHORT_WRITE"        late(0x13);
        AddRet               "LDS_ADD_RET"            late(0x20);
        SubRet               "LDS_SUB_RET"            late(0x21);
        MinIntRet            "LDS_MIN_INT_RET"        late(0x25);
        MaxIntRet            "LDS_MAX_INT_RET"        late(0x26);
        MinUintRet           "LDS_MIN_UINT_RET"       late(0x27);
        MaxUintRet           "LDS_MAX_UINT_RET"       late(0x28);
        AndRet               "LDS_AND_RET"            late(0x29);
        OrRet                "LDS_OR_RET"             late(0x2A);
        XorRet               "LDS_XOR_RET"            late(0x2B);
        MskorRet             "LDS_MSKOR_RET"          late(0x2C);
        XchgRet              "LDS_XCHG_RET"           late(0x2D);
        CmpXchgRet           "LDS_CMP_XCHG_RET"       late(0x30);
        ReadRet              "LDS_READ_RET"           late(0x32);
        Read2Ret             "LDS_READ2_RET"          late(0x34);
        ByteReadRet          "LDS_BYTE_READ_RET"      late(0x36);
        UbyteReadRet         "LDS_UBYTE_READ_RET"     late(0x37);
        ShortReadRet         "LDS_SHORT_READ_RET"     late(0x38);
        UshortReadRet        "LDS_USHORT_READ_RET"    late(0x39);
    }
    /// An access to a random-access target: a storage buffer or image.
    RatOp below 64 {
        Nop                  "NOP"                    late(0);
        StoreTyped           "STORE_TYPED"            late(1);
        StoreRaw             "STORE_RAW"              late(2);
        CmpXchg              "CMP_XCHG"               late(4);
        Add                  "ADD"                    late(7);
        Sub                  "SUB"                    late(8);
        MinInt               "MIN_INT"                late(10);
        MinUint              "MIN_UINT"               late(11);
        MaxInt               "MAX_INT"                late(12);
        MaxUint              "MAX_UINT"               late(13);
        And                  "AND"                    late(14);
        Or                   "OR"                     late(15);
        Xor                  "XOR"                    late(16);
        Mskor                "MSKOR"                  late(17);
        IncUint              "INC_UINT"               late(18);
        DecUint              "DEC_UINT"               late(19);
        NopRet               "NOP_RET"                late(32);
        XchgRet              "XCHG_RET"               late(34);
        CmpXchgRet           "CMP_XCHG_RET"           late(36);
        AddRet               "ADD_RET"                late(39);
        SubRet               "SUB_RET"                late(40);
        MinIntRet            "MIN_INT_RET"            late(42);
        MinUintRet           "MIN_UINT_RET"           late(43);
        MaxIntRet            "MAX_INT_RET"            late(44);
        MaxUintRet           "MAX_UINT_RET"           late(45);
        AndRet               "AND_RET"                late(46);
        OrRet                "OR_RET"                 late(47);
        XorRet               "XOR_RET"                late(48);
        MskorRet             "MSKOR_RET"              late(49);
        IncUintRet           "INC_UINT_RET"           late(50);
        DecUintRet           "DEC_UINT_RET"           late(51);
    }
}

/// The bit of an LDS or RAT number that asks for a result.
const RETURNS: u32 = 0x20;

impl CfOp {
    /// The ring write of each stream.
    pub const MEM_RINGS: [Self; crate::r600::registers::MAX_STREAMS] =
        [Self::MemRing, Self::MemRing1, Self::MemRing2, Self::MemRing3];

    /// Its word 1, with no other field than the barrier.
    pub(crate) const fn word(self, generation: Generation) -> u32 {
        cf1::INST.on(generation).put(self.number(generation)) | cf1::BARRIER.mask()
    }

    /// Whether it starts a clause of fetches.
    pub const fn is_fetch_clause(self) -> bool {
        matches!(self, Self::Tex | Self::Vtx | Self::VtxTc | Self::Gds | Self::TexAck | Self::VtxAck)
    }

    /// Whether it has the layout of an export or a memory write.
    pub const fn is_export_or_memory(self) -> bool {
        self as u8 >= Self::MemStream as u8
    }

    /// Whether it emits a vertex, cuts a strip, or both.
    pub const fn is_emit_or_cut(self) -> bool {
        matches!(self, Self::EmitVertex | Self::EmitCutVertex | Self::CutVertex)
    }

    /// Whether it opens a loop.
    pub const fn is_loop_start(self) -> bool {
        matches!(self, Self::LoopStart | Self::LoopStartDx10 | Self::LoopStartNoAl)
    }

    /// Whether its address is that of another control-flow instruction.
    pub const fn has_target(self) -> bool {
        self as u8 >= Self::LoopStart as u8 && self as u8 <= Self::Call as u8
    }
}

impl FetchOp {
    /// Whether it has the layout of a buffer fetch.
    pub const fn is_buffer_fetch(self) -> bool {
        matches!(self, Self::Fetch | Self::Semantic | Self::GetBufferResinfo)
    }
}

impl LdsOp {
    /// How many operands it reads, the address included.
    pub const fn sources(self) -> usize {
        match self {
            Self::ReadRet | Self::ByteReadRet | Self::UbyteReadRet | Self::ShortReadRet | Self::UshortReadRet => 1,
            Self::Mskor | Self::MskorRet | Self::WriteRel | Self::Write2 | Self::CmpStore | Self::CmpXchgRet => 3,
            _ => 2,
        }
    }

    /// Whether it puts a result in queue A. `Read2Ret` puts another in queue B.
    pub const fn returns(self) -> bool {
        self.number(Generation::Evergreen) & RETURNS != 0
    }
}

impl RatOp {
    /// Whether it leaves the earlier value in the target's return buffer.
    pub const fn returns(self) -> bool {
        self.number(Generation::Evergreen) & RETURNS != 0
    }
}
