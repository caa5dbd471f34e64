//! The bit layout of every instruction word. Addresses count 64-bit units from the start of the program.

use crate::r600::Generation;

super::fields! {
    /// Word 0 of a control-flow instruction.
    cf0 {
        ADDR [(0, 31) (0, 31) (0, 23) (0, 23)]
    }
    /// Word 1 of a control-flow instruction. From END_OF_PROGRAM on, exports and memory writes have the same fields.
    cf1 {
        POP_COUNT (0, 2)
        CF_CONST (3, 7)
        COND (8, 9)
        /// A fetch clause's length, less one; or the stream of an emit or a cut.
        COUNT [(10, 12) (10, 12) (10, 15) (10, 15)]
        /// Bit 3 of that length.
        COUNT_3 [() (19) () ()]
        END_OF_PROGRAM [(21) (21) (21) ()]
        VALID_PIXEL_MODE [(22) (22) (20) (20)]
        INST [(23, 29) (23, 29) (22, 29) (22, 29)]
        /// Set in the words of an ALU clause, which have another layout.
        IS_ALU (29)
        WHOLE_QUAD_MODE [(30) (30) (30) ()]
        BARRIER (31)
    }
    /// Word 0 of an ALU clause's marker.
    cf_alu0 {
        ADDR (0, 21)
        BANK0 (22, 25)
        BANK1 (26, 29)
        MODE0 (30, 31)
    }
    /// Word 1 of an ALU clause's marker.
    cf_alu1 {
        MODE1 (0, 1)
        LINE0 (2, 9)
        LINE1 (10, 17)
        /// The clause's 64-bit slots, literal pairs included, less one.
        COUNT (18, 24)
        USES_WATERFALL [(25) () () ()]
        ALT_CONST [() (25) (25) (25)]
        INST (26, 29)
        WHOLE_QUAD_MODE (30)
        BARRIER (31)
    }
    /// Word 0 of ALU_EXTENDED. Sets 2 and 3 take the places that sets 0 and 1 have in a marker.
    cf_alu_extended0 {
        BANK_INDEX_MODE0 (4, 5)
        BANK_INDEX_MODE1 (6, 7)
        BANK_INDEX_MODE2 (8, 9)
        BANK_INDEX_MODE3 (10, 11)
    }
    /// Word 0 of an export or memory write. The RAT fields take the place of ARRAY_BASE.
    export0 {
        ARRAY_BASE (0, 12)
        RAT_ID (0, 3)
        RAT_INST (4, 9)
        RAT_INDEX_MODE (11, 12)
        TYPE (13, 14)
        GPR (15, 21)
        GPR_REL (22)
        INDEX_GPR (23, 29)
        /// Dwords in an element, less one.
        ELEM_SIZE (30, 31)
    }
    /// Word 1 of an export, which has a swizzle, or of a memory write, which has a size and a mask. See also [`cf1`].
    export1 {
        /// Four selects of three bits each; see [`swizzle`](crate::r600::isa::swizzle).
        SWIZZLE (0, 11)
        ARRAY_SIZE (0, 11)
        COMP_MASK (12, 15)
        /// Consecutive registers, less one.
        BURST_COUNT [(17, 20) (17, 20) (16, 19) (16, 19)]
        MARK [() () (30) (30)]
    }
    /// An ALU operand, once [`alu0::SRC0`], [`alu0::SRC1`] or [`alu1::SRC2`] has taken it from its word.
    operand {
        SEL (0, 8)
        REL (9)
        CHAN (10, 11)
        NEG (12)
    }
    /// Word 0 of an ALU instruction.
    alu0 {
        SRC0 (0, 12)
        SRC1 (13, 25)
        INDEX_MODE (26, 28)
        PRED_SEL (29, 30)
        LAST (31)
        LDS_OFFSET_4 (12)
        LDS_OFFSET_5 (25)
    }
    /// Word 1 of an ALU instruction. SRC2 of the OP3 form takes the place of the fields from SRC0_ABS to OMOD.
    alu1 {
        SRC0_ABS (0)
        SRC1_ABS (1)
        UPDATE_EXEC (2)
        UPDATE_PRED (3)
        WRITE (4)
        OMOD [(6, 7) (5, 6) (5, 6) (5, 6)]
        OP2_INST [(8, 17) (7, 17) (7, 17) (7, 17)]
        SRC2 (0, 12)
        OP3_INST (13, 17)
        /// The bits that hold the opcode, in either form and on any generation.
        INST (7, 17)
        /// Not zero in the OP3 form.
        IS_OP3 (15, 17)
        BANK_SWIZZLE (18, 20)
        DST_GPR (21, 27)
        DST_REL (28)
        DST_CHAN (29, 30)
        CLAMP (31)
        LDS_OP (21, 26)
        LDS_OFFSET_0 (27)
        LDS_OFFSET_1 (12)
        LDS_OFFSET_2 (28)
        LDS_OFFSET_3 (31)
    }
    /// Word 0 of any fetch.
    fetch0 {
        INST (0, 4)
        WHOLE_QUAD (7)
        /// The texture or buffer.
        RESOURCE (8, 15)
        SRC_GPR (16, 22)
        SRC_REL (23)
    }
    /// Word 1 of any fetch.
    fetch1 {
        DST_GPR (0, 6)
        DST_REL (7)
        /// Four selects of three bits each; see [`swizzle`](crate::r600::isa::swizzle).
        DST_SWIZZLE (9, 20)
    }
    /// The rest of word 0 of a texture fetch.
    tex0 {
        /// The channel of a gather; 1 asks for fine gradients, or makes LD read the sample map.
        INST_MOD [() () (5, 6) (5, 6)]
        ALT_CONST [() (24) (24) (24)]
        RESOURCE_INDEX_MODE [() () (25, 26) (25, 26)]
        SAMPLER_INDEX_MODE [() () (27, 28) (27, 28)]
    }
    /// The rest of word 1 of a texture fetch.
    tex1 {
        LOD_BIAS (21, 27)
        /// One bit for each of x to w, set where the coordinate is normalised.
        NORMALISED (28, 31)
    }
    /// Word 2 of a texture fetch. Offsets are signed, in half texels.
    tex2 {
        OFFSET_X (0, 4)
        OFFSET_Y (5, 9)
        OFFSET_Z (10, 14)
        SAMPLER (15, 19)
        /// Four selects of three bits each; see [`swizzle`](crate::r600::isa::swizzle).
        SRC_SWIZZLE (20, 31)
    }
    /// The rest of word 0 of a buffer fetch.
    vtx0 {
        FETCH_TYPE (5, 6)
        SRC_CHAN (24, 25)
        /// Bytes, less one.
        MEGA_FETCH_COUNT [(26, 31) (26, 31) (26, 31) ()]
    }
    /// The rest of word 1 of a buffer fetch or memory read.
    vtx1 {
        /// In place of the destination, in a semantic fetch.
        SEMANTIC_ID (0, 7)
        /// Takes the format from the resource.
        USE_CONST_FIELDS (21)
        DATA_FORMAT (22, 27)
        NUM_FORMAT (28, 29)
        SIGNED (30)
        SRF_MODE (31)
    }
    /// Word 2 of a buffer fetch.
    vtx2 {
        /// In bytes.
        OFFSET (0, 15)
        ENDIAN_SWAP (16, 17)
        NO_STRIDE (18)
        MEGA_FETCH [(19) (19) (19) ()]
        ALT_CONST [() (20) (20) (20)]
        BUFFER_INDEX_MODE [() () (21, 22) (21, 22)]
    }
    /// The rest of word 0 of a memory read.
    mem_read0 {
        /// Dwords in an element, less one.
        ELEM_SIZE (5, 6)
        /// 0 reads scratch memory.
        MEM_OP (8, 10)
        UNCACHED (11)
        INDEXED (12)
        SRC_CHAN (24, 25)
        BURST_COUNT (26, 29)
    }
    /// Word 2 of a memory read.
    mem_read2 {
        ARRAY_BASE (0, 12)
        ENDIAN_SWAP (16, 17)
        ARRAY_SIZE (20, 31)
    }
    /// Word 0 of an instruction in a GDS clause. Its [`fetch0::INST`] is that of `FetchOp::Memory`.
    gds0 {
        /// One of [`mem_op`](crate::r600::isa::mem_op).
        MEM_OP (8, 10)
        SRC_GPR (11, 17)
        SRC_REL (18, 19)
        /// Three selects of three bits each: the address in bytes, and two operands.
        SRC_SWIZZLE (20, 28)
    }
    /// Word 1 of an instruction in a GDS clause.
    gds1 {
        DST_GPR (0, 6)
        DST_REL (7, 8)
        /// Numbered as `LdsOp` is.
        GDS_OP (9, 14)
        SECOND_SRC_GPR (16, 22)
        UAV_INDEX_MODE (24, 25)
        UAV_ID (26, 29)
        ALLOC_CONSUME (30)
    }
    /// Word 2 of an instruction in a GDS clause.
    gds2 {
        /// Four selects of three bits each. The result is select 0.
        DST_SWIZZLE (0, 11)
    }
    /// What MEM_STREAM adds to its number.
    mem_stream {
        BUFFER (0, 1)
        STREAM [() () (2, 3) (2, 3)]
    }
}

/// The bits of word 1 that say that a fetch clause has `more` instructions after its first. R700 keeps the fourth apart.
#[inline]
pub const fn fetch_count(more: u32, generation: Generation) -> u32 {
    let (low, high) = (cf1::COUNT.on(generation), cf1::COUNT_3.on(generation));
    if high.max() == 0 { low.put(more) } else { low.put_low_bits(more) | high.put(more >> 3) }
}
