//! The one opcode table.
//!
//! An opcode's number is its row, and is part of the binary format: add rows at the end. The numbers that are left have
//! hidden variants, so that any byte is an [`Op`] and reading one takes no test. The verifier refuses them.

use bitflags::bitflags;

bitflags! {
    /// What a pass must know to move, copy or drop an instruction.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// The result depends only on the operands: it may be numbered, hoisted and run speculatively.
        const PURE = 1 << 0;
        /// The two operands may be swapped.
        const COMMUTES = 1 << 1;
        /// It involves other lanes, so it must stay under the control flow that it has.
        const CONVERGENT = 1 << 2;
        /// It reads memory or state that can change. (A load from a read-only space is pure all the same.)
        const READS = 1 << 3;
        /// It writes memory or has another effect, and is kept even if its result is unused.
        const EFFECT = 1 << 4;
        /// It begins a block.
        const LABEL = 1 << 5;
        /// It ends a block.
        const TERMINATOR = 1 << 6;
        /// It stands before the entry block, and is visible everywhere.
        const GLOBAL = 1 << 7;
        /// It owns a run of bytes; see [`Ir::blob`](super::Ir::blob). It has at most two operands.
        const BLOB = 1 << 8;
        /// Its flags are [`FastMath`](super::FastMath) permissions.
        const FLOAT = 1 << 9;
        /// Scalar arithmetic, which has a value when its operands are constants.
        const SCALAR = 1 << 10;
    }
}

/// The operand and result types of an opcode. All are scalars, except under `Special`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// (float) -> the same
    FloatUnary,
    /// (float, the same) -> the same
    FloatBinary,
    /// (float, the same) -> bool
    FloatCompare,
    /// (integer, the same) -> the same
    IntBinary,
    /// (integer, the same) -> bool
    IntCompare,
    /// (integer or bool) -> the same
    BitsUnary,
    /// (integer or bool, the same) -> the same
    BitsBinary,
    /// (integer, i32) -> the first
    Shift,
    /// (i32) -> i32
    Int32Unary,
    /// (float) -> integer
    FloatToInt,
    /// (integer) -> float
    IntToFloat,
    /// (float) -> float
    FloatToFloat,
    /// (integer) -> integer
    IntToInt,
    /// As the opcode's own description says.
    Special,
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $op:ident $name:literal $shape:ident $($traits:ident)*;)* [$($unused:ident)*]) => {
        /// What a record does. Operands are listed in brackets; `?` marks one that may be [`Value::NONE`](super::Value).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, zerocopy::FromBytes)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum Op { $($(#[$doc])* #[doc = concat!(" `", $name, "` in text.")] $op,)* $(#[doc(hidden)] $unused,)* }

        impl Op {
            /// Every opcode, by number.
            pub const ALL: &[Op] = &[$(Op::$op),*];

            #[cfg_attr(not(small), inline(always))]
            pub(crate) const fn from_byte(byte: u8) -> Op {
                zerocopy::transmute!(byte)
            }

            /// The name in text IR.
            pub const fn name(self) -> &'static str {
                crate::names::nth_name!(self as usize; $($name),*)
            }

            /// The operand and result types.
            #[cfg_attr(not(small), inline(always))]
            pub(crate) const fn shape(self) -> Shape {
                const SHAPES: &[Shape; Op::NUMBERS] = &Op::table(&[$(Shape::$shape),*], Shape::Special);
                SHAPES[self as usize]
            }

            /// What a pass must know about it.
            #[cfg_attr(not(small), inline(always))]
            pub(crate) const fn traits(self) -> Traits {
                const TRAITS: &[Traits; Op::NUMBERS] =
                    &Op::table(&[$(Traits::empty()$(.union(Traits::$traits))*),*], Traits::empty());
                TRAITS[self as usize]
            }
        }
    };
}

impl Op {
    /// The length of a table that any opcode can index.
    pub(crate) const NUMBERS: usize = 1 << u8::BITS;

    /// A column of the opcode table, with `unused` for the numbers that are left.
    const fn table<T: Copy>(column: &[T], unused: T) -> [T; Op::NUMBERS] {
        let mut table = [unused; Op::NUMBERS];
        table.split_at_mut(column.len()).0.copy_from_slice(column);
        table
    }

    /// Whether it has a row in the table.
    pub(crate) const fn is_known(self) -> bool {
        (self as usize) < Op::ALL.len()
    }

    /// Whether it has this one trait.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) const fn is(self, one: Traits) -> bool {
        debug_assert!(one.bits().is_power_of_two(), "several traits need `is_any`");
        self.is_any(one)
    }

    /// Whether it has any of `traits`.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) const fn is_any(self, traits: Traits) -> bool {
        self.traits().intersects(traits)
    }

    /// Whether its first operand is a ray query.
    pub(crate) const fn is_query(self) -> bool {
        self as u8 >= Op::QueryInitialize as u8 && self as u8 <= Op::QueryGet as u8
    }

    /// Whether it gives texels, and so may have a `Residency`.
    pub(crate) fn reads_texels(self) -> bool {
        (Op::Sample as u8..=Op::Gather as u8).contains(&(self as u8)) || self == Op::ImageLoad
    }

    /// Whether it is a texture or image instruction.
    pub(crate) fn takes_image(self) -> bool {
        (Op::Sample as u8..=Op::ImageAtomic as u8).contains(&(self as u8))
    }
}

opcodes! {
    /// A removed record, and the record of `Value::NONE`.
    Nop "nop" Special;
    /// \[replacement\] A replaced value. It is out of the order, and no operand names one between passes.
    Forward "forward" Special;

    /// Its bits, zero-extended, fill the operand fields.
    Const "const" Special GLOBAL PURE;
    /// Any value of its scalar type. Only the compiler makes these, for lanes that never use them.
    Undef "undef" Special GLOBAL PURE;
    /// The bytes of a name from the shader.
    Name "name" Special GLOBAL BLOB;
    /// \[name?, layout?\] An interface variable, resource or private array; see [`Ir::declaration`](super::Ir::declaration).
    Variable "variable" Special GLOBAL BLOB;

    /// \[name?\] The first block. Two more operands may list the capabilities and extensions of the source.
    Entry "entry" Special LABEL;
    /// The first arm of an if; at the input level, any block.
    Block "block" Special LABEL;
    /// \[branch\] The second arm of an if.
    Else "else" Special LABEL;
    /// \[branch\] Where an if's arms meet.
    Merge "merge" Special LABEL;
    /// \[exit\] A loop's header. Edge 0 enters it and edge 1 comes from the latch. Flags: [`LoopHints`](super::LoopHints).
    Loop "loop" Special LABEL;
    /// \[header\] A loop's merge block, which its breaks jump to.
    Exit "exit" Special LABEL;
    /// \[a value for each edge\] Edges are numbered in the order in which their jumps are laid out.
    Phi "phi" Special;
    /// \[target\] Immediate: the number of this edge at the target.
    Jump "jump" Special TERMINATOR;
    /// \[condition, then, else, merge\] The two targets have no other predecessor, and no phis.
    Branch "branch" Special TERMINATOR;
    /// Ends the invocation. In canonical form it is the last record, and the only one of its kind.
    Return "return" Special TERMINATOR;

    FAdd "fadd" FloatBinary PURE SCALAR FLOAT COMMUTES;
    FSub "fsub" FloatBinary PURE SCALAR FLOAT;
    FMul "fmul" FloatBinary PURE SCALAR FLOAT COMMUTES;
    FDiv "fdiv" FloatBinary PURE SCALAR FLOAT;
    /// Gives the other operand if one is NaN; -0 is below +0.
    FMin "fmin" FloatBinary PURE SCALAR FLOAT COMMUTES;
    /// Gives the other operand if one is NaN; -0 is below +0.
    FMax "fmax" FloatBinary PURE SCALAR FLOAT COMMUTES;
    /// Flips the sign bit.
    FNeg "fneg" FloatUnary PURE SCALAR FLOAT;
    /// Clears the sign bit.
    FAbs "fabs" FloatUnary PURE SCALAR FLOAT;
    /// Limits to +0..1; NaN gives 0.
    Saturate "saturate" FloatUnary PURE SCALAR FLOAT;
    Floor "floor" FloatUnary PURE SCALAR FLOAT;
    Ceil "ceil" FloatUnary PURE SCALAR FLOAT;
    Trunc "trunc" FloatUnary PURE SCALAR FLOAT;
    RoundEven "round_even" FloatUnary PURE SCALAR FLOAT;
    /// x - floor(x).
    Fract "fract" FloatUnary PURE SCALAR FLOAT;
    /// 1 / x.
    Rcp "rcp" FloatUnary PURE SCALAR FLOAT;
    Sqrt "sqrt" FloatUnary PURE SCALAR FLOAT;
    /// 1 / sqrt(x).
    Rsqrt "rsqrt" FloatUnary PURE SCALAR FLOAT;
    Exp2 "exp2" FloatUnary PURE SCALAR FLOAT;
    Log2 "log2" FloatUnary PURE SCALAR FLOAT;
    /// Of radians.
    Sin "sin" FloatUnary PURE SCALAR FLOAT;
    /// Of radians.
    Cos "cos" FloatUnary PURE SCALAR FLOAT;
    /// \[a0, b0, a1, b1, ...\] Two to four products of scalars, each rounded, summed from the left.
    Dot "dot" Special PURE FLOAT;
    /// False on NaN.
    FEq "feq" FloatCompare PURE SCALAR FLOAT COMMUTES;
    /// True on NaN.
    FNe "fne" FloatCompare PURE SCALAR FLOAT COMMUTES;
    /// False on NaN.
    FLt "flt" FloatCompare PURE SCALAR FLOAT;
    /// False on NaN.
    FLe "fle" FloatCompare PURE SCALAR FLOAT;

    IAdd "add" IntBinary PURE SCALAR COMMUTES;
    ISub "sub" IntBinary PURE SCALAR;
    IMul "mul" IntBinary PURE SCALAR COMMUTES;
    /// The high half of the unsigned product.
    UMulHigh "umul_high" IntBinary PURE SCALAR COMMUTES;
    /// The high half of the signed product.
    SMulHigh "smul_high" IntBinary PURE SCALAR COMMUTES;
    /// A zero divisor gives an unspecified value here and in the next three, and does not trap.
    UDiv "udiv" IntBinary PURE SCALAR;
    /// Rounds towards zero, and wraps.
    SDiv "sdiv" IntBinary PURE SCALAR;
    URem "urem" IntBinary PURE SCALAR;
    /// Has the dividend's sign.
    SRem "srem" IntBinary PURE SCALAR;
    UMin "umin" IntBinary PURE SCALAR COMMUTES;
    UMax "umax" IntBinary PURE SCALAR COMMUTES;
    SMin "smin" IntBinary PURE SCALAR COMMUTES;
    SMax "smax" IntBinary PURE SCALAR COMMUTES;
    And "and" BitsBinary PURE SCALAR COMMUTES;
    Or "or" BitsBinary PURE SCALAR COMMUTES;
    Xor "xor" BitsBinary PURE SCALAR COMMUTES;
    Not "not" BitsUnary PURE SCALAR;
    /// A count of the width or more gives an unspecified value, here and in the next two.
    Shl "shl" Shift PURE SCALAR;
    UShr "ushr" Shift PURE SCALAR;
    SShr "sshr" Shift PURE SCALAR;
    BitCount "bit_count" Int32Unary PURE SCALAR;
    BitReverse "bit_reverse" Int32Unary PURE SCALAR;
    /// The place of the lowest set bit, or -1.
    FindLsb "find_lsb" Int32Unary PURE SCALAR;
    /// The place of the highest set bit, or -1.
    FindMsb "find_msb" Int32Unary PURE SCALAR;
    IEq "eq" IntCompare PURE SCALAR COMMUTES;
    INe "ne" IntCompare PURE SCALAR COMMUTES;
    ULt "ult" IntCompare PURE SCALAR;
    ULe "ule" IntCompare PURE SCALAR;
    SLt "slt" IntCompare PURE SCALAR;
    SLe "sle" IntCompare PURE SCALAR;

    /// Rounds towards zero. NaN and values out of range give an unspecified value, here and in the next.
    FToS "f_to_s" FloatToInt PURE SCALAR;
    FToU "f_to_u" FloatToInt PURE SCALAR;
    SToF "s_to_f" IntToFloat PURE SCALAR;
    UToF "u_to_f" IntToFloat PURE SCALAR;
    FConvert "fconvert" FloatToFloat PURE SCALAR;
    /// Extends the sign, or truncates.
    SConvert "sconvert" IntToInt PURE SCALAR;
    /// Extends with zeros, or truncates.
    UConvert "uconvert" IntToInt PURE SCALAR;
    /// (f32) -> i32: the nearest half float, in the low 16 bits.
    PackHalf "pack_half" Special PURE SCALAR;
    /// (i32) -> f32: the half float in the low 16 bits.
    UnpackHalf "unpack_half" Special PURE SCALAR;
    /// Between an integer and a float of one width.
    Bitcast "bitcast" Special PURE SCALAR;
    /// (low i32, high i32) -> i64
    Pack64 "pack64" Special PURE SCALAR;
    /// (i64) -> i32
    Low32 "low32" Special PURE SCALAR;
    /// (i64) -> i32
    High32 "high32" Special PURE SCALAR;
    /// \[condition, if true, if false\], scalars.
    Select "select" Special PURE SCALAR;

    /// \[a scalar for each component\] Only memory, image and subgroup instructions take a vector.
    Vector "vector" Special PURE;
    /// \[vector\] Immediate: the component.
    Extract "extract" Special PURE;
    /// \[variable, i32 index\] One resource of an array of them. It stands wherever a variable can.
    Element "element" Special PURE;

    /// \[base, i32 byte offset\] The base is a variable or an i64 address. Immediate: an [`Access`](super::Access).
    Load "load" Special READS;
    /// \[base, i32 byte offset, value\] Immediate: an `Access`.
    Store "store" Special EFFECT;
    /// \[base, i32 byte offset, value\] Gives the old value. Immediate: an `Access`. Flags: an [`AtomicOp`](super::AtomicOp).
    Atomic "atomic" Special READS EFFECT;
    /// \[buffer\] The bytes that are bound.
    BufferSize "buffer_size" Special PURE;
    /// Immediate: [`Barrier`](super::Barrier) flags.
    Barrier "barrier" Special READS EFFECT CONVERGENT;

    /// Operands as [`texture`](super::texture) numbers them, here and down to `ImageSamples`. The level is a bias.
    /// The result has four components. With a reference value it has one, or the four that the image's swizzle makes of
    /// that, as OpenGL's `shadow2D` does.
    Sample "sample" Special PURE CONVERGENT;
    SampleLod "sample_lod" Special PURE;
    SampleGrad "sample_grad" Special PURE;
    /// One texel by integer coordinates. The level is the sample of a multisampled image.
    Fetch "fetch" Special PURE;
    /// The level is the component, a constant. The result has four components.
    Gather "gather" Special PURE;
    /// Two components: the level that would be read, and the level before clamping.
    QueryLod "query_lod" Special PURE CONVERGENT;
    /// A component for each dimension, and one for the layers of an array.
    ImageSize "image_size" Special PURE;
    ImageLevels "image_levels" Special PURE;
    ImageSamples "image_samples" Special PURE;
    /// \[image, coordinate, sample?\] Four components of a storage image or input attachment.
    /// Flags, here and in the next: [`MemoryFlags`](super::MemoryFlags), under Vulkan's memory model.
    ImageLoad "image_load" Special READS;
    /// \[image, coordinate, texel, sample?\]
    ImageStore "image_store" Special EFFECT;
    /// \[image, coordinate, value, sample?\] Flags: an `AtomicOp`.
    ImageAtomic "image_atomic" Special READS EFFECT;

    /// Immediate: 0 as the target likes, 1 coarse, 2 fine; also in the next.
    Ddx "ddx" FloatUnary PURE CONVERGENT;
    Ddy "ddy" FloatUnary PURE CONVERGENT;
    /// \[input, constant byte offset, place?\] The input at the centroid, at a sample (i32) or at an offset (f32x2).
    Interpolate "interpolate" Special PURE CONVERGENT;
    /// \[condition\] If it holds, the fragment is dropped, and nothing that follows has an effect.
    Discard "discard" Special EFFECT;
    /// \[condition\] As `Discard`, but the lane goes on as a helper for its neighbours' derivatives.
    Demote "demote" Special EFFECT;
    IsHelper "is_helper" Special READS;
    /// Immediate: the stream; also in the next.
    EmitVertex "emit_vertex" Special READS EFFECT;
    EndPrimitive "end_primitive" Special EFFECT;

    /// \[structure, flags, cull mask, record offset, record stride, miss index, ray, payload variable\]
    /// A ray is eight f32 operands: origin x, y, z, t-min, direction x, y, z, t-max. The structure may be an i64.
    TraceRay "trace_ray" Special READS EFFECT;
    /// \[i32 record, callable data variable\]
    ExecuteCallable "execute_callable" Special READS EFFECT;
    /// \[f32 distance, i32 kind\] Gives whether the hit was accepted.
    ReportIntersection "report_intersection" Special READS EFFECT;
    /// \[condition\] If it holds, the hit is dropped and nothing that follows has an effect.
    IgnoreIntersection "ignore_intersection" Special READS EFFECT;
    /// \[condition\] If it holds, the hit ends the search and nothing that follows has an effect.
    TerminateRay "terminate_ray" Special READS EFFECT;
    /// \[query, structure, flags, cull mask, ray\] The query is a variable, or an `Element` of one.
    QueryInitialize "query_initialize" Special EFFECT;
    /// \[query\] Gives whether there is a candidate hit to look at.
    QueryProceed "query_proceed" Special READS EFFECT;
    /// \[query\]
    QueryTerminate "query_terminate" Special EFFECT;
    /// \[query\] Commits the candidate triangle.
    QueryConfirm "query_confirm" Special READS EFFECT;
    /// \[query, f32 distance\] Commits a hit in the candidate box.
    QueryGenerate "query_generate" Special READS EFFECT;
    /// \[query\] Immediate: the SPIR-V opcode of the getter. Flags: 1 for the committed hit. A matrix has 12 components.
    QueryGet "query_get" Special READS;

    /// \[i32 base?, i32 mask, data\] Immediate: a slot, which the base is added to. The data has up to eight 32-bit
    /// components: component k goes to channel k of the slot and the next one, if bit k of the mask is set.
    UrbWrite "urb_write" Special EFFECT;
    /// \[i32 base?, i32 mask\] As `UrbWrite`. Components outside the mask are zero.
    UrbRead "urb_read" Special READS;
    /// \[record, payload?\] Immediate: `TraceRay`, `ExecuteCallable`, `ReportIntersection` or `QueryProceed`, whose
    /// operands now stand in the regions. It gives what that opcode gives, and may change all four regions.
    Traverse "traverse" Special READS EFFECT;
    /// \[acceleration structure\] Its i64 address.
    StructureAddress "structure_address" Special PURE;

    /// How a variable's data is arranged; see [`Layout`](super::Layout). With \[name?, variable\] it is that of an input
    /// or output that holds structs, and whose members are the variables from that one on.
    Layout "layout" Special GLOBAL BLOB;

    /// \[a, b, c\] `a * b + c` as one operation, which a target may round once or twice.
    Fma "fma" Special PURE FLOAT;
    /// (f32) -> f32: the nearest half float, or a zero if it is too small to be a normal one.
    QuantizeHalf "quantize_half" Special PURE SCALAR;

    /// An execution mode that [`Modes`](super::Modes) has no bit for: its SPIR-V number and its operand, as two words.
    /// These come before every other declaration.
    Mode "mode" Special GLOBAL BLOB;
    /// \[name?\] A scalar whose value comes with the pipeline; see [`Ir::specialization`](super::Ir::specialization).
    SpecConst "spec_const" Special GLOBAL BLOB;
    /// Flags: a [`SubgroupOp`](super::SubgroupOp), which has the operands. It sees which lanes run, so it is not pure.
    Subgroup "subgroup" Special READS CONVERGENT;
    /// \[a sample, fetch, gather or image load\] The i32 code that says whether the texels which it read were resident.
    Residency "residency" Special READS;
    /// \[code\]
    IsResident "is_resident" Special PURE;
    /// Begins the section that overlapping fragments run one at a time.
    BeginInterlock "begin_interlock" Special READS EFFECT CONVERGENT;
    EndInterlock "end_interlock" Special READS EFFECT CONVERGENT;
    /// \[i32 vertices, i32 primitives\]
    SetMeshOutputs "set_mesh_outputs" Special READS EFFECT;
    /// \[i32 x, i32 y, i32 z, payload variable?\] Launches so many mesh workgroups. Nothing that follows has an effect.
    EmitMeshTasks "emit_mesh_tasks" Special READS EFFECT CONVERGENT;
    /// \[index, constant stride\] Their product, as a term of a byte offset: it steps through an array of that stride.
    Index "index" IntBinary PURE SCALAR;
    /// \[variable\] The bytes that a uniform block starts with, until the application sets them; the rest are zeros.
    Initial "initial" Special GLOBAL BLOB;
    /// The product of two f32, but +0 if either is a zero, even beside an infinity or a NaN and whatever its flags permit.
    FMulLegacy "fmul_legacy" FloatBinary PURE SCALAR FLOAT COMMUTES;

    // A new row takes the place of the first of these.
    [
    X90 X91 X92 X93 X94 X95 X96 X97 X98 X99 X9A X9B X9C X9D X9E X9F
    XA0 XA1 XA2 XA3 XA4 XA5 XA6 XA7 XA8 XA9 XAA XAB XAC XAD XAE XAF XB0 XB1 XB2 XB3 XB4 XB5 XB6 XB7 XB8 XB9 XBA XBB
    XBC XBD XBE XBF XC0 XC1 XC2 XC3 XC4 XC5 XC6 XC7 XC8 XC9 XCA XCB XCC XCD XCE XCF XD0 XD1 XD2 XD3 XD4 XD5 XD6 XD7
    XD8 XD9 XDA XDB XDC XDD XDE XDF XE0 XE1 XE2 XE3 XE4 XE5 XE6 XE7 XE8 XE9 XEA XEB XEC XED XEE XEF XF0 XF1 XF2 XF3
    XF4 XF5 XF6 XF7 XF8 XF9 XFA XFB XFC XFD XFE XFF
    ]
}
