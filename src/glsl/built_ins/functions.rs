//! The built-in functions, other than [look-ups](super::textures).
//!
//! A row stands for all of a function's overloads. Its *forms*, with spaces between them, each have a letter for the result and
//! then one for each parameter. The first parameter that has a size gives it to all, and the base type is the first of the
//! row's that every such argument converts to.
//!
//! | Letter | Type |
//! | --- | --- |
//! | `T`, `V`, `S`, `3` | of that base: a scalar or vector, a vector, a scalar, a vector of three |
//! | `M`, `Q`, `R` | a matrix, a square one, the transposed one |
//! | `B`, `I`, `U`, `F`, `D`, `L`, `K` | of that size: bools, ints, uints, floats, doubles, 64-bit ints and uints |
//! | `b`, `i`, `u`, `f`, `d`, `l`, `k`; `v` | those scalars; void |
//! | `2`, `4`, `j`, `w` | `vec2`, `vec4`, `ivec2`, `uvec2` |
//! | `>`, `&`, `#` | before a parameter: it comes out, is a place, is constant |

use super::{Passing, Signature};
use crate::glsl::dialect::{Dialect, Feature};
use crate::glsl::name_list::{NameList, name_list, words_of};
use crate::glsl::types::{Base, Opaque, OpaqueClass, Ty};
use crate::ir::{AtomicOp, Barrier, Dim, Op};
use crate::lower::functions::bits::Packing;
use crate::lower::functions::{Derivative, Fineness, Function, Twofold};

/// How a function is lowered. Those up to `Noise` give a constant for constants.
#[derive(Clone, Copy)]
pub(in crate::glsl) enum Way {
    Unary(Op),
    Formula(Function),
    /// With a second argument it is `Atan2`.
    Atan,
    Abs,
    Sign,
    Min,
    Max,
    Clamp,
    Mix,
    /// Of floats; the flag swaps the operands.
    Compare(Op, bool),
    Reduce(Op),
    FindMsb,
    Extract,
    Insert,
    Twofold(Twofold),
    Pack(Packing),
    Unpack(Packing),
    Bitcast,
    Length,
    Distance,
    Dot,
    Cross,
    Normalize,
    FaceForward,
    Reflect,
    Refract,
    MatrixCompMult,
    OuterProduct,
    Transpose,
    Determinant,
    Inverse,
    Derivative(Derivative, Fineness),
    /// It gives zero, as the specification allows from 4.40 on, and as Mesa always has.
    Noise,
    FixedTransform,
    Interpolate,
    Emit(Op),
    /// It waits for the others if it has `CONTROL`.
    Barrier(Barrier),
    Atomic(AtomicOp),
    /// It adds the amount, or its own; the flag says that it gives the new value.
    Counter(AtomicOp, Option<i8>, bool),
    CounterSubtract,
    ImageAtomic(AtomicOp),
    Image(Op),
    IsHelper,
    /// The chips have no such thing.
    Unsupported,
}

impl Way {
    pub(in crate::glsl) fn is_pure(self) -> bool {
        use Way::*;
        let has_effect =
            matches!(self, Emit(_) | Barrier(_) | Atomic(_) | Counter(..) | CounterSubtract | ImageAtomic(_));
        !has_effect && !matches!(self, Twofold(_) | Noise | FixedTransform | Interpolate | Image(_) | IsHelper)
    }
}

pub(in crate::glsl) struct BuiltIn {
    /// A bit for each.
    bases: u8,
    pub needs: Feature,
    pub way: Way,
}

const BOOL: u8 = 1 << Base::Bool as u8;
const INT: u8 = 1 << Base::Int as u8;
const UINT: u8 = 1 << Base::Uint as u8;
const INT32: u8 = INT | UINT;
const SINGLE: u8 = 1 << Base::Float as u8;
const FLOATS: u8 = SINGLE | 1 << Base::Double as u8;
const SIGNED: u8 = FLOATS | INT | 1 << Base::Int64 as u8;
const NUMBERS: u8 = SIGNED | UINT | 1 << Base::Uint64 as u8;
const ANY: u8 = NUMBERS | BOOL;

const ALL_MEMORY: Barrier = Barrier::SHARED.union(Barrier::BUFFER).union(Barrier::IMAGE);

macro_rules! functions {
    ($($needs:ident { $($name:literal $bases:ident $forms:literal $way:expr;)* })*) => {
        pub(in crate::glsl) const FUNCTION_NAMES: NameList = name_list!($($($name),*),*);
        const FORMS: NameList = name_list!($($($forms),*),*);
        pub(in crate::glsl) const FUNCTIONS: &[BuiltIn] = {
            use {Function as F, Way::*};
            &[$($(BuiltIn { bases: $bases, needs: Feature::$needs, way: $way },)*)*]
        };
    };
}

const fn derivative(kind: Derivative, fineness: Fineness) -> Way {
    Way::Derivative(kind, fineness)
}

const fn twofold(function: Twofold) -> Way {
    Way::Twofold(function)
}

const fn device_barrier(memory: Barrier) -> Way {
    Way::Barrier(memory.union(Barrier::DEVICE))
}

use crate::ir::Barrier as Memory;
use crate::lower::functions::{Derivative as Along, Twofold as Two};

functions! {
    Always {
        "radians" SINGLE "TT" Formula(F::Radians);
        "degrees" SINGLE "TT" Formula(F::Degrees);
        "sin" SINGLE "TT" Formula(F::Sin);
        "cos" SINGLE "TT" Formula(F::Cos);
        "tan" SINGLE "TT" Formula(F::Tan);
        "asin" SINGLE "TT" Formula(F::Asin);
        "acos" SINGLE "TT" Formula(F::Acos);
        "atan" SINGLE "TT TTT" Atan;
        "pow" SINGLE "TTT" Formula(F::Pow);
        "exp" SINGLE "TT" Formula(F::Exp);
        "log" SINGLE "TT" Formula(F::Log);
        "exp2" SINGLE "TT" Formula(F::Exp2);
        "log2" SINGLE "TT" Formula(F::Log2);
        "sqrt" FLOATS "TT" Unary(Op::Sqrt);
        "inversesqrt" FLOATS "TT" Unary(Op::Rsqrt);
        "abs" SIGNED "TT" Abs;
        "sign" SIGNED "TT" Sign;
        "floor" FLOATS "TT" Unary(Op::Floor);
        "ceil" FLOATS "TT" Unary(Op::Ceil);
        "fract" FLOATS "TT" Unary(Op::Fract);
        "mod" FLOATS "TTT TTS" Formula(F::Modulo);
        "min" NUMBERS "TTT TTS" Min;
        "max" NUMBERS "TTT TTS" Max;
        "clamp" NUMBERS "TTSS TTTT" Clamp;
        "mix" ANY "TTTS TTTT TTTB" Mix;
        "step" FLOATS "TTT TST" Formula(F::Step);
        "smoothstep" FLOATS "TTTT TSST" Formula(F::SmoothStep);
        "length" FLOATS "ST" Length;
        "distance" FLOATS "STT" Distance;
        "dot" FLOATS "STT" Dot;
        "cross" FLOATS "333" Cross;
        "normalize" FLOATS "TT" Normalize;
        "faceforward" FLOATS "TTTT" FaceForward;
        "reflect" FLOATS "TTT" Reflect;
        "refract" FLOATS "TTTS" Refract;
        "matrixCompMult" FLOATS "MMM" MatrixCompMult;
        "lessThan" NUMBERS "BVV" Compare(Op::FLt, false);
        "lessThanEqual" NUMBERS "BVV" Compare(Op::FLe, false);
        "greaterThan" NUMBERS "BVV" Compare(Op::FLt, true);
        "greaterThanEqual" NUMBERS "BVV" Compare(Op::FLe, true);
        "equal" ANY "BVV" Compare(Op::FEq, false);
        "notEqual" ANY "BVV" Compare(Op::FNe, false);
        "any" BOOL "bV" Reduce(Op::Or);
        "all" BOOL "bV" Reduce(Op::And);
        "not" BOOL "VV" Unary(Op::Not);
    }
    Desktop {
        "noise1" SINGLE "fT" Noise;
        "noise2" SINGLE "2T" Noise;
        "noise3" SINGLE "3T" Noise;
        "noise4" SINGLE "4T" Noise;
    }
    FixedFunction {
        "ftransform" SINGLE "4" FixedTransform;
    }
    Derivatives {
        "dFdx" SINGLE "TT" derivative(Along::X, Fineness::Any);
        "dFdy" SINGLE "TT" derivative(Along::Y, Fineness::Any);
        "fwidth" SINGLE "TT" derivative(Along::Width, Fineness::Any);
    }
    FineDerivatives {
        "dFdxFine" SINGLE "TT" derivative(Along::X, Fineness::Fine);
        "dFdyFine" SINGLE "TT" derivative(Along::Y, Fineness::Fine);
        "fwidthFine" SINGLE "TT" derivative(Along::Width, Fineness::Fine);
        "dFdxCoarse" SINGLE "TT" derivative(Along::X, Fineness::Coarse);
        "dFdyCoarse" SINGLE "TT" derivative(Along::Y, Fineness::Coarse);
        "fwidthCoarse" SINGLE "TT" derivative(Along::Width, Fineness::Coarse);
    }
    Glsl120 {
        "outerProduct" FLOATS "" OuterProduct;
        "transpose" FLOATS "RM" Transpose;
    }
    Shader4 {
        "truncate" SINGLE "TT" Unary(Op::Trunc);
    }
    Integers {
        "round" FLOATS "TT" Unary(Op::RoundEven);
    }
    Glsl130 {
        "sinh" SINGLE "TT" Formula(F::Sinh);
        "cosh" SINGLE "TT" Formula(F::Cosh);
        "tanh" SINGLE "TT" Formula(F::Tanh);
        "asinh" SINGLE "TT" Formula(F::Asinh);
        "acosh" SINGLE "TT" Formula(F::Acosh);
        "atanh" SINGLE "TT" Formula(F::Atanh);
        "trunc" FLOATS "TT" Unary(Op::Trunc);
        "roundEven" FLOATS "TT" Unary(Op::RoundEven);
        "modf" FLOATS "TT>T" twofold(Two::Modf);
        "isnan" FLOATS "BT" Formula(F::IsNan);
        "isinf" FLOATS "BT" Formula(F::IsInf);
    }
    Glsl140 {
        "inverse" FLOATS "QQ" Inverse;
    }
    Glsl150 {
        "determinant" FLOATS "SQ" Determinant;
    }
    BitEncoding {
        "floatBitsToInt" SINGLE "IT" Bitcast;
        "floatBitsToUint" SINGLE "UT" Bitcast;
        "intBitsToFloat" INT "FT" Bitcast;
        "uintBitsToFloat" UINT "FT" Bitcast;
    }
    Packing2x16 {
        "packSnorm2x16" SINGLE "u2" Pack(Packing::Snorm2x16);
        "packHalf2x16" SINGLE "u2" Pack(Packing::Half2x16);
        "unpackSnorm2x16" SINGLE "2u" Unpack(Packing::Snorm2x16);
        "unpackHalf2x16" SINGLE "2u" Unpack(Packing::Half2x16);
    }
    PackingUnorm {
        "packUnorm2x16" SINGLE "u2" Pack(Packing::Unorm2x16);
        "unpackUnorm2x16" SINGLE "2u" Unpack(Packing::Unorm2x16);
    }
    Packing4x8 {
        "packUnorm4x8" SINGLE "u4" Pack(Packing::Unorm4x8);
        "packSnorm4x8" SINGLE "u4" Pack(Packing::Snorm4x8);
        "unpackUnorm4x8" SINGLE "4u" Unpack(Packing::Unorm4x8);
        "unpackSnorm4x8" SINGLE "4u" Unpack(Packing::Snorm4x8);
    }
    Doubles {
        "packDouble2x32" SINGLE "dw" Bitcast;
        "unpackDouble2x32" SINGLE "wd" Bitcast;
    }
    Int64 {
        "packInt2x32" SINGLE "lj" Bitcast;
        "packUint2x32" SINGLE "kw" Bitcast;
        "unpackInt2x32" SINGLE "jl" Bitcast;
        "unpackUint2x32" SINGLE "wk" Bitcast;
        "doubleBitsToInt64" SINGLE "LD" Bitcast;
        "doubleBitsToUint64" SINGLE "KD" Bitcast;
        "int64BitsToDouble" SINGLE "DL" Bitcast;
        "uint64BitsToDouble" SINGLE "DK" Bitcast;
    }
    Shader5 {
        "fma" FLOATS "TTTT" Formula(F::Fma);
    }
    Exponents {
        "frexp" FLOATS "TT>I" twofold(Two::Frexp(crate::ir::Type::I32));
        "ldexp" FLOATS "TTI" Formula(F::Ldexp);
    }
    IntegerFunctions {
        "uaddCarry" UINT "TTT>T" twofold(Two::AddCarry);
        "usubBorrow" UINT "TTT>T" twofold(Two::SubBorrow);
        "umulExtended" UINT "vTT>T>T" twofold(Two::UMulExtended);
        "imulExtended" INT "vTT>T>T" twofold(Two::SMulExtended);
        "bitfieldExtract" INT32 "TTii" Extract;
        "bitfieldInsert" INT32 "TTTii" Insert;
        "bitfieldReverse" INT32 "TT" Unary(Op::BitReverse);
        "bitCount" INT32 "IT" Unary(Op::BitCount);
        "findLSB" INT32 "IT" Unary(Op::FindLsb);
        "findMSB" INT32 "IT" FindMsb;
    }
    SampleInterpolation {
        "interpolateAtCentroid" SINGLE "T&T" Interpolate;
        "interpolateAtSample" SINGLE "T&Ti" Interpolate;
        "interpolateAtOffset" SINGLE "T&T2" Interpolate;
    }
    Always {
        "EmitVertex" SINGLE "v" Emit(Op::EmitVertex);
        "EndPrimitive" SINGLE "v" Emit(Op::EndPrimitive);
    }
    Streams {
        "EmitStreamVertex" SINGLE "v#i" Emit(Op::EmitVertex);
        "EndStreamPrimitive" SINGLE "v#i" Emit(Op::EndPrimitive);
    }
    Barriers {
        "barrier" SINGLE "v" Barrier(Memory::CONTROL);
    }
    MemoryBarriers {
        "memoryBarrier" SINGLE "v" device_barrier(ALL_MEMORY);
        "memoryBarrierAtomicCounter" SINGLE "v" device_barrier(Memory::BUFFER);
        "memoryBarrierBuffer" SINGLE "v" device_barrier(Memory::BUFFER);
        "memoryBarrierImage" SINGLE "v" device_barrier(Memory::IMAGE);
    }
    Compute {
        "memoryBarrierShared" SINGLE "v" device_barrier(Memory::SHARED);
        "groupMemoryBarrier" SINGLE "v" Barrier(ALL_MEMORY);
    }
    Atomics {
        "atomicAdd" INT32 "S&SS" Atomic(AtomicOp::Add);
        "atomicMin" INT32 "S&SS" Atomic(AtomicOp::UMin);
        "atomicMax" INT32 "S&SS" Atomic(AtomicOp::UMax);
        "atomicAnd" INT32 "S&SS" Atomic(AtomicOp::And);
        "atomicOr" INT32 "S&SS" Atomic(AtomicOp::Or);
        "atomicXor" INT32 "S&SS" Atomic(AtomicOp::Xor);
        "atomicExchange" INT32 "S&SS" Atomic(AtomicOp::Exchange);
        "atomicCompSwap" INT32 "S&SSS" Atomic(AtomicOp::CompareExchange);
    }
    Counters {
        "atomicCounter" UINT "u&c" Counter(AtomicOp::Load, Some(0), false);
        "atomicCounterIncrement" UINT "u&c" Counter(AtomicOp::Add, Some(1), false);
        "atomicCounterDecrement" UINT "u&c" Counter(AtomicOp::Add, Some(-1), true);
    }
    CounterOps {
        "atomicCounterAdd" UINT "u&cu" Counter(AtomicOp::Add, None, false);
        "atomicCounterSubtract" UINT "u&cu" CounterSubtract;
        "atomicCounterMin" UINT "u&cu" Counter(AtomicOp::UMin, None, false);
        "atomicCounterMax" UINT "u&cu" Counter(AtomicOp::UMax, None, false);
        "atomicCounterAnd" UINT "u&cu" Counter(AtomicOp::And, None, false);
        "atomicCounterOr" UINT "u&cu" Counter(AtomicOp::Or, None, false);
        "atomicCounterXor" UINT "u&cu" Counter(AtomicOp::Xor, None, false);
        "atomicCounterExchange" UINT "u&cu" Counter(AtomicOp::Exchange, None, false);
        "atomicCounterCompSwap" UINT "u&cuu" Counter(AtomicOp::CompareExchange, None, false);
    }
    Images {
        "imageLoad" SINGLE "" Image(Op::ImageLoad);
        "imageStore" SINGLE "" Image(Op::ImageStore);
        "imageSize" SINGLE "" Image(Op::ImageSize);
        "imageAtomicAdd" SINGLE "" ImageAtomic(AtomicOp::Add);
        "imageAtomicMin" SINGLE "" ImageAtomic(AtomicOp::UMin);
        "imageAtomicMax" SINGLE "" ImageAtomic(AtomicOp::UMax);
        "imageAtomicAnd" SINGLE "" ImageAtomic(AtomicOp::And);
        "imageAtomicOr" SINGLE "" ImageAtomic(AtomicOp::Or);
        "imageAtomicXor" SINGLE "" ImageAtomic(AtomicOp::Xor);
        "imageAtomicExchange" SINGLE "" ImageAtomic(AtomicOp::Exchange);
        "imageAtomicCompSwap" SINGLE "" ImageAtomic(AtomicOp::CompareExchange);
    }
    QuerySamples {
        "imageSamples" SINGLE "" Image(Op::ImageSamples);
    }
    Vulkan {
        "subpassLoad" SINGLE "" Image(Op::ImageLoad);
    }
    Demote {
        "helperInvocationEXT" SINGLE "b" IsHelper;
    }
    Glsl460 {
        "anyInvocation" BOOL "bb" Unsupported;
        "allInvocations" BOOL "bb" Unsupported;
        "allInvocationsEqual" BOOL "bb" Unsupported;
    }
}

/// The row of the function that ARB_shader_atomic_counter_ops has under this `name`, with its suffix.
pub(in crate::glsl) fn counter_operation(name: &[u8]) -> Option<u8> {
    let name = name.strip_suffix(b"ARB")?;
    let is_it = |&(row, function): &(u8, &BuiltIn)| {
        function.needs == Feature::CounterOps && FUNCTION_NAMES.get(row.into()) == name
    };
    (0..=u8::MAX).zip(FUNCTIONS).find(is_it).map(|(row, _)| row)
}

const COUNTER: Ty = Opaque::plain(OpaqueClass::Counter, Dim::D1).ty();

/// The type that `letter` stands for, in a function that works on `working`.
fn type_of(letter: u8, working: Ty) -> Ty {
    let base = match letter.to_ascii_lowercase() {
        b'b' => Base::Bool,
        b'i' | b'j' => Base::Int,
        b'u' | b'w' => Base::Uint,
        b'l' => Base::Int64,
        b'k' => Base::Uint64,
        b'f' | b'2' | b'4' => Base::Float,
        b'd' => Base::Double,
        _ => working.base(),
    };
    match letter {
        b'T' | b'V' | b'M' | b'Q' => working,
        b'v' => Ty::VOID,
        b'c' => COUNTER,
        b'R' => Ty::matrix(base, working.rows(), working.columns()),
        b'2' | b'j' | b'w' => Ty::vector(base, 2),
        b'3' | b'4' => Ty::vector(base, usize::from(letter - b'0')),
        b'S' | b'a'.. => Ty::vector(base, 1),
        _ => working.with_base(base),
    }
}

/// The overload of the function in `row` for arguments of these types.
pub(in crate::glsl) fn signature(row: u8, arguments: &[Ty], dialect: &Dialect) -> Option<Signature> {
    let function = FUNCTIONS.get(usize::from(row))?;
    match (function.way, arguments) {
        (Way::Image(_) | Way::ImageAtomic(_), [image, ..]) => function.of_image(image.opaque()?),
        (Way::OuterProduct, &[column, row]) if [column, row].iter().all(|it| it.is_vector() && !it.is_scalar()) => {
            let base = if [column.base(), row.base()].contains(&Base::Double) { Base::Double } else { Base::Float };
            let mut signature = Signature::giving(Ty::matrix(base, row.rows(), column.rows()));
            [column, row].iter().try_for_each(|it| signature.add(it.with_base(base), Passing::In)).map(|()| signature)
        }
        _ => words_of(FORMS.get(row.into())).find_map(|form| function.of_form(form, arguments, dialect)),
    }
}

impl BuiltIn {
    fn of_form(&self, form: &[u8], arguments: &[Ty], dialect: &Dialect) -> Option<Signature> {
        let (&result, letters) = form.split_first()?;
        let (mut sized, mut bases, mut given) = (None, self.bases, arguments.iter());
        for &letter in letters.iter().filter(|letter| letter.is_ascii_alphanumeric()) {
            let ty = *given.next()?;
            let has_shape = match letter {
                b'V' => ty.is_vector() && !ty.is_scalar(),
                b'M' | b'Q' => ty.is_matrix() && (letter == b'M' || ty.columns() == ty.rows()),
                b'S' => ty.is_scalar(),
                b'3' => ty.is_vector() && ty.rows() == 3,
                b'A'..=b'Z' => ty.is_vector(),
                _ => continue,
            };
            // Among the forms of `mix`, only the last argument's base tells.
            let is_other_mix =
                matches!(self.way, Way::Mix) && given.len() == 0 && (letter == b'B') != (ty.base() == Base::Bool);
            let has_other_size = !matches!(letter, b'S' | b'3') && sized.get_or_insert(ty).with_base(ty.base()) != ty;
            if !has_shape || is_other_mix || has_other_size {
                return None;
            } else if matches!(letter, b'T' | b'V' | b'S' | b'3' | b'M' | b'Q') {
                bases &= dialect.conversions(ty.base());
            }
        }
        bases &= match (self.way, letters) {
            (Way::Mix, [.., b'B']) if dialect.has(Feature::IntegerMix) || dialect.has(Feature::Int64) => ANY,
            (Way::Mix, [.., b'B']) if !dialect.has(Feature::Glsl130) => 0,
            (Way::Mix, _) => FLOATS,
            // 1.20 makes floats of their integers. 1.10 cannot, and Mesa takes them as they are.
            (Way::Min | Way::Max | Way::Clamp, _) if dialect.version == 110 => ANY,
            (Way::Abs | Way::Sign | Way::Min | Way::Max | Way::Clamp, _) if !dialect.has(Feature::Integers) => FLOATS,
            _ => ANY,
        };
        let base = *Base::ALL.get(bases.trailing_zeros() as usize).filter(|_| given.len() == 0)?;
        let working = sized.unwrap_or(Ty::vector(base, if result == b'3' { 3 } else { 1 })).with_base(base);
        let mut signature = Signature { working, ..Signature::giving(type_of(result, working)) };
        let mut passing = Passing::In;
        for &letter in letters {
            passing = match letter {
                b'>' => Passing::Out,
                b'&' => Passing::Place,
                b'#' => Passing::Constant,
                _ => signature.add(type_of(letter, working), passing).map(|()| Passing::In)?,
            };
        }
        Some(signature)
    }

    fn of_image(&self, image: Opaque) -> Option<Signature> {
        let is_subpass = image.dim == Dim::Subpass;
        if image.class != OpaqueClass::Image || is_subpass != (self.needs == Feature::Vulkan) {
            return None;
        }
        let (scalar, texel) = (Ty::vector(image.texel, 1), Ty::vector(image.texel, 4));
        let (result, data): (Ty, &[Ty]) = match self.way {
            Way::Image(Op::ImageSize) => (image.size(), &[]),
            Way::Image(Op::ImageSamples) => image.is_multisampled.then_some((Ty::INT, &[][..]))?,
            Way::Image(Op::ImageLoad) => (texel, &[]),
            Way::Image(_) => (Ty::VOID, &[texel]),
            Way::ImageAtomic(operation) if scalar == Ty::FLOAT && operation != AtomicOp::Exchange => return None,
            Way::ImageAtomic(AtomicOp::CompareExchange) => (scalar, &[scalar; 2]),
            _ => (scalar, &[scalar]),
        };
        let mut signature = Signature::giving(result);
        signature.add(image.ty(), Passing::Place)?;
        if !matches!(self.way, Way::Image(Op::ImageSize | Op::ImageSamples)) {
            let place =
                [(!is_subpass, Ty::vector(Base::Int, image.coordinates().min(3))), (image.is_multisampled, Ty::INT)];
            place.iter().filter(|(has, _)| *has).try_for_each(|&(_, ty)| signature.add(ty, Passing::In))?;
        }
        data.iter().try_for_each(|&ty| signature.add(ty, Passing::In)).map(|()| signature)
    }
}
