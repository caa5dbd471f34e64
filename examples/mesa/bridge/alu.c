/* NIR's arithmetic, a component at a time. */
#include "translator.h"

/* An opcode of NIR that is one of ours. Its operands and its result have the types that NIR's table gives them. */
struct plain {
    uint8_t op;
    enum { AS_IS, FLOAT = 1, SWAPPED = 2 } form : 8;
};

static const struct plain PLAIN[nir_num_opcodes] = {
#define ROW(nir, kiln, form) [nir_op_##nir] = { KILN_OP_##kiln, form }
    ROW(fsub, FSUB, FLOAT),
    ROW(fmulz, FMUL_LEGACY, FLOAT),
    ROW(fdiv, FDIV, FLOAT),
    ROW(fmin, FMIN, FLOAT),
    ROW(fmax, FMAX, FLOAT),
    ROW(fneg, FNEG, FLOAT),
    ROW(fabs, FABS, FLOAT),
    ROW(fsat, SATURATE, FLOAT),
    ROW(ffloor, FLOOR, FLOAT),
    ROW(fceil, CEIL, FLOAT),
    ROW(ftrunc, TRUNC, FLOAT),
    ROW(fround_even, ROUND_EVEN, FLOAT),
    ROW(ffract, FRACT, FLOAT),
    ROW(frcp, RCP, FLOAT),
    ROW(fsqrt, SQRT, FLOAT),
    ROW(frsq, RSQRT, FLOAT),
    ROW(fexp2, EXP2, FLOAT),
    ROW(flog2, LOG2, FLOAT),
    ROW(fsin, SIN, FLOAT),
    ROW(fcos, COS, FLOAT),
    ROW(feq, FEQ, FLOAT),
    ROW(fneu, FNE, FLOAT),
    ROW(flt, FLT, FLOAT),
    ROW(fge, FLE, FLOAT | SWAPPED),

    ROW(iadd, ADD, AS_IS),
    ROW(isub, SUB, AS_IS),
    ROW(imul, MUL, AS_IS),
    ROW(amul, MUL, AS_IS),
    ROW(umul_high, UMUL_HIGH, AS_IS),
    ROW(imul_high, SMUL_HIGH, AS_IS),
    ROW(udiv, UDIV, AS_IS),
    ROW(idiv, SDIV, AS_IS),
    ROW(umod, UREM, AS_IS),
    ROW(irem, SREM, AS_IS),
    ROW(umin, UMIN, AS_IS),
    ROW(umax, UMAX, AS_IS),
    ROW(imin, SMIN, AS_IS),
    ROW(imax, SMAX, AS_IS),
    ROW(iand, AND, AS_IS),
    ROW(ior, OR, AS_IS),
    ROW(ixor, XOR, AS_IS),
    ROW(inot, NOT, AS_IS),
    ROW(bit_count, BIT_COUNT, AS_IS),
    ROW(bitfield_reverse, BIT_REVERSE, AS_IS),
    ROW(find_lsb, FIND_LSB, AS_IS),
    ROW(ufind_msb, FIND_MSB, AS_IS),
    ROW(ult, ULT, AS_IS),
    ROW(uge, ULE, SWAPPED),
    ROW(ilt, SLT, AS_IS),
    ROW(ige, SLE, SWAPPED),

    ROW(f2i32, F_TO_S, AS_IS),
    ROW(f2i64, F_TO_S, AS_IS),
    ROW(f2u32, F_TO_U, AS_IS),
    ROW(f2u64, F_TO_U, AS_IS),
    ROW(i2f32, S_TO_F, AS_IS),
    ROW(i2f64, S_TO_F, AS_IS),
    ROW(u2f32, U_TO_F, AS_IS),
    ROW(u2f64, U_TO_F, AS_IS),
    ROW(f2f16, FCONVERT, AS_IS),
    ROW(f2f32, FCONVERT, AS_IS),
    ROW(f2f64, FCONVERT, AS_IS),
    ROW(i2i8, SCONVERT, AS_IS),
    ROW(i2i16, SCONVERT, AS_IS),
    ROW(i2i32, SCONVERT, AS_IS),
    ROW(i2i64, SCONVERT, AS_IS),
    ROW(u2u8, UCONVERT, AS_IS),
    ROW(u2u16, UCONVERT, AS_IS),
    ROW(u2u32, UCONVERT, AS_IS),
    ROW(u2u64, UCONVERT, AS_IS),
    ROW(pack_64_2x32_split, PACK64, AS_IS),
    ROW(unpack_64_2x32_split_x, LOW32, AS_IS),
    ROW(unpack_64_2x32_split_y, HIGH32, AS_IS),
    ROW(unpack_half_2x16_split_x, UNPACK_HALF, AS_IS),
#undef ROW
};

static struct scalar operand(const struct translator *t, const nir_alu_instr *alu, unsigned index, unsigned component)
{
    return scalar_of(t, alu->src[index].src, alu->src[index].swizzle[component]);
}

static uint8_t operand_type(const nir_alu_instr *alu, unsigned index)
{
    return type_of(nir_op_infos[alu->op].input_types[index], alu->src[index].src.ssa->bit_size);
}

static inline kiln_value typed(struct translator *t, const nir_alu_instr *alu, unsigned index, unsigned component)
{
    return get(t, alu->src[index].src, alu->src[index].swizzle[component], operand_type(alu, index));
}

/* ARB programs and the fixed functions count on 0 times anything being 0. */
static kiln_value product(struct translator *t, uint8_t type, kiln_value a, kiln_value b)
{
    return t->variant->nir->info.use_legacy_math_rules && type == F32 ? FLOAT_OP(t, FMUL_LEGACY, type, a, b)
                                                                      : FLOAT_OP(t, FMUL, type, a, b);
}

static kiln_value dot(struct translator *t, const nir_alu_instr *alu, unsigned count, uint8_t type)
{
    kiln_value factors[2 * MAX_COMPONENTS];
    for (unsigned i = 0; i < 2 * count; i++)
        factors[i] = typed(t, alu, i % 2, i / 2);
    if (!t->variant->nir->info.use_legacy_math_rules)
        return kiln_build_op(t->builder, KILN_OP_DOT, type, t->math, 0, factors, 2 * count);
    kiln_value sum = product(t, type, factors[0], factors[1]);
    for (unsigned i = 2; i < 2 * count; i += 2)
        sum = FLOAT_OP(t, FADD, type, sum, product(t, type, factors[i], factors[i + 1]));
    return sum;
}

static kiln_value equality(struct translator *t, uint8_t type, bool is_equal, kiln_value a, kiln_value b)
{
    if (type == F32 || type == F64)
        return is_equal ? FLOAT_OP(t, FEQ, BOOL, a, b) : FLOAT_OP(t, FNE, BOOL, a, b);
    if (type != BOOL)
        return is_equal ? OP(t, EQ, BOOL, a, b) : OP(t, NE, BOOL, a, b);
    kiln_value differ = OP(t, XOR, BOOL, a, b);
    return is_equal ? OP(t, NOT, BOOL, differ) : differ;
}

/* Whether all components are equal, or whether any differs. */
static kiln_value compare_vectors(struct translator *t, const nir_alu_instr *alu, bool is_equal)
{
    kiln_value result = 0;
    for (unsigned i = 0; i < nir_op_infos[alu->op].input_sizes[0]; i++) {
        kiln_value one = equality(t, operand_type(alu, 0), is_equal, typed(t, alu, 0, i), typed(t, alu, 1, i));
        result = !i ? one : is_equal ? OP(t, AND, BOOL, result, one) : OP(t, OR, BOOL, result, one);
    }
    return result;
}

static kiln_value one_if(struct translator *t, uint8_t type, kiln_value condition)
{
    bool is_float = type == F32 || type == F64;
    kiln_value one = is_float ? real(t, type, 1) : kiln_build_constant(t->builder, type, 1);
    return OP(t, SELECT, type, condition, one, kiln_build_constant(t->builder, type, 0));
}

/* NIR takes a shift's count modulo the width, and our IR leaves a larger one open. */
static kiln_value modulo_width(struct translator *t, kiln_value count, uint8_t type)
{
    return OP(t, AND, I32, count, integer(t, type == I64 ? 63 : type == I32 ? 31 : type == KILN_TYPE_I16 ? 15 : 7));
}

static kiln_value low_bits(struct translator *t, kiln_value count)
{
    return OP(t, SUB, I32, OP(t, SHL, I32, integer(t, 1), modulo_width(t, count, I32)), integer(t, 1));
}

static kiln_value signed_field(struct translator *t, kiln_value bits, kiln_value offset, kiln_value count)
{
    kiln_value width = modulo_width(t, count, I32), spare = modulo_width(t, OP(t, SUB, I32, integer(t, 0), width), I32);
    kiln_value at_top = OP(t, SHL, I32, OP(t, SSHR, I32, bits, modulo_width(t, offset, I32)), spare);
    return OP(t, SELECT, I32, OP(t, EQ, BOOL, width, integer(t, 0)), integer(t, 0), OP(t, SSHR, I32, at_top, spare));
}

/* The place of the highest set bit, counted from the top; or -1. */
static kiln_value find_msb_from_top(struct translator *t, kiln_value bits)
{
    kiln_value from_top = OP(t, SUB, I32, integer(t, 31), OP(t, FIND_MSB, I32, bits));
    return OP(t, SELECT, I32, OP(t, EQ, BOOL, bits, integer(t, 0)), integer(t, ~0u), from_top);
}

static kiln_value without_sign(struct translator *t, kiln_value bits)
{
    return OP(t, XOR, I32, bits, OP(t, SSHR, I32, bits, integer(t, 31)));
}

/* A remainder with the divisor's sign. */
static kiln_value floored_remainder(struct translator *t, uint8_t type, kiln_value a, kiln_value b)
{
    kiln_value zero = kiln_build_constant(t->builder, type, 0), rest = OP(t, SREM, type, a, b);
    kiln_value is_off = OP(t, AND, BOOL, OP(t, NE, BOOL, rest, zero), OP(t, SLT, BOOL, OP(t, XOR, type, a, b), zero));
    return OP(t, SELECT, type, is_off, OP(t, ADD, type, rest, b), rest);
}

static kiln_value pack_halves(struct translator *t, kiln_value low, kiln_value high)
{
    return OP(t, OR, I32, OP(t, PACK_HALF, I32, low), OP(t, SHL, I32, OP(t, PACK_HALF, I32, high), integer(t, 16)));
}

static kiln_value high_half(struct translator *t, kiln_value halves)
{
    return OP(t, UNPACK_HALF, F32, OP(t, USHR, I32, halves, integer(t, 16)));
}

static kiln_value derivative(struct translator *t, uint32_t op, uint32_t kind, kiln_value of)
{
    return kiln_build_op(t->builder, op, F32, 0, kind, &of, 1);
}

/* Gives 0 for an opcode that is none of these. */
static kiln_value expand(struct translator *t, const nir_alu_instr *alu, uint8_t type, kiln_value a, kiln_value b,
                         kiln_value c)
{
    enum { ANY, COARSE, FINE };
    uint8_t from = operand_type(alu, 0);
#define ZERO kiln_build_constant(t->builder, from, 0)
    switch (alu->op) {
    case nir_op_ffma: return FLOAT_OP(t, FADD, type, product(t, type, a, b), c);
    case nir_op_ffmaz: return FLOAT_OP(t, FADD, type, FLOAT_OP(t, FMUL_LEGACY, type, a, b), c);
    case nir_op_fpow: return FLOAT_OP(t, EXP2, type, FLOAT_OP(t, FMUL_LEGACY, type, FLOAT_OP(t, LOG2, type, a), b));
    case nir_op_fsign:
        return FLOAT_OP(t, FSUB, type, one_if(t, type, FLOAT_OP(t, FLT, BOOL, ZERO, a)),
                        one_if(t, type, FLOAT_OP(t, FLT, BOOL, a, ZERO)));
    case nir_op_slt: return one_if(t, type, FLOAT_OP(t, FLT, BOOL, a, b));
    case nir_op_sge: return one_if(t, type, FLOAT_OP(t, FLE, BOOL, b, a));
    case nir_op_seq: return one_if(t, type, equality(t, from, true, a, b));
    case nir_op_sne: return one_if(t, type, equality(t, from, false, a, b));
    case nir_op_fcsel: return OP(t, SELECT, type, equality(t, from, false, a, ZERO), b, c);
    case nir_op_fcsel_gt: return OP(t, SELECT, type, FLOAT_OP(t, FLT, BOOL, ZERO, a), b, c);
    case nir_op_fcsel_ge: return OP(t, SELECT, type, FLOAT_OP(t, FLE, BOOL, ZERO, a), b, c);
    case nir_op_i32csel_gt: return OP(t, SELECT, type, OP(t, SLT, BOOL, ZERO, a), b, c);
    case nir_op_i32csel_ge: return OP(t, SELECT, type, OP(t, SLE, BOOL, ZERO, a), b, c);
    case nir_op_fddx: return derivative(t, KILN_OP_DDX, ANY, a);
    case nir_op_fddy: return derivative(t, KILN_OP_DDY, ANY, a);
    case nir_op_fddx_coarse: return derivative(t, KILN_OP_DDX, COARSE, a);
    case nir_op_fddy_coarse: return derivative(t, KILN_OP_DDY, COARSE, a);
    case nir_op_fddx_fine: return derivative(t, KILN_OP_DDX, FINE, a);
    case nir_op_fddy_fine: return derivative(t, KILN_OP_DDY, FINE, a);

    case nir_op_ieq: return equality(t, from, true, a, b);
    case nir_op_ine: return equality(t, from, false, a, b);
    case nir_op_f2b1: case nir_op_i2b1: case nir_op_b2b1: return equality(t, from, false, a, ZERO);
    case nir_op_b2f32: case nir_op_b2f64: case nir_op_b2i32: case nir_op_b2i64: return one_if(t, type, a);
    case nir_op_b2b32: return OP(t, SELECT, I32, a, integer(t, ~0u), integer(t, 0));

    case nir_op_ineg: return OP(t, SUB, type, ZERO, a);
    case nir_op_iabs: return OP(t, SMAX, type, a, OP(t, SUB, type, ZERO, a));
    case nir_op_imod: return floored_remainder(t, type, a, b);
    case nir_op_uadd_carry: return one_if(t, type, OP(t, ULT, BOOL, OP(t, ADD, type, a, b), a));
    case nir_op_usub_borrow: return one_if(t, type, OP(t, ULT, BOOL, a, b));
    case nir_op_ishl: return OP(t, SHL, type, a, modulo_width(t, b, type));
    case nir_op_ishr: return OP(t, SSHR, type, a, modulo_width(t, b, type));
    case nir_op_ushr: return OP(t, USHR, type, a, modulo_width(t, b, type));
    case nir_op_bfm: return OP(t, SHL, I32, low_bits(t, a), modulo_width(t, b, I32));
    case nir_op_bitfield_select:
        return OP(t, OR, type, OP(t, AND, type, a, b), OP(t, AND, type, OP(t, NOT, type, a), c));
    case nir_op_ubfe: return OP(t, AND, I32, OP(t, USHR, I32, a, modulo_width(t, b, I32)), low_bits(t, c));
    case nir_op_ibfe: return signed_field(t, a, b, c);
    case nir_op_ifind_msb: return OP(t, FIND_MSB, I32, without_sign(t, a));
    case nir_op_ufind_msb_rev: return find_msb_from_top(t, a);
    case nir_op_ifind_msb_rev: return find_msb_from_top(t, without_sign(t, a));
    case nir_op_pack_half_2x16_split: return pack_halves(t, a, b);
    case nir_op_unpack_half_2x16_split_y: return high_half(t, a);
    default: return 0;
    }
#undef ZERO
}

/* Gives 0 likewise. These have operands or results with more than one component. */
static kiln_value gather(struct translator *t, const nir_alu_instr *alu, unsigned component, uint8_t type)
{
    switch (alu->op) {
    case nir_op_fdot2: return dot(t, alu, 2, type);
    case nir_op_fdot3: return dot(t, alu, 3, type);
    case nir_op_fdot4: return dot(t, alu, 4, type);
    case nir_op_fdph: return FLOAT_OP(t, FADD, type, dot(t, alu, 3, type), typed(t, alu, 1, 3));
    case nir_op_ball_fequal2: case nir_op_ball_fequal3: case nir_op_ball_fequal4:
    case nir_op_ball_iequal2: case nir_op_ball_iequal3: case nir_op_ball_iequal4:
        return compare_vectors(t, alu, true);
    case nir_op_bany_fnequal2: case nir_op_bany_fnequal3: case nir_op_bany_fnequal4:
    case nir_op_bany_inequal2: case nir_op_bany_inequal3: case nir_op_bany_inequal4:
        return compare_vectors(t, alu, false);
    case nir_op_pack_64_2x32: return OP(t, PACK64, I64, typed(t, alu, 0, 0), typed(t, alu, 0, 1));
    case nir_op_unpack_64_2x32:
        return component ? OP(t, HIGH32, I32, typed(t, alu, 0, 0)) : OP(t, LOW32, I32, typed(t, alu, 0, 0));
    case nir_op_pack_half_2x16: return pack_halves(t, typed(t, alu, 0, 0), typed(t, alu, 0, 1));
    case nir_op_unpack_half_2x16:
        return component ? high_half(t, typed(t, alu, 0, 0)) : OP(t, UNPACK_HALF, F32, typed(t, alu, 0, 0));
    default: return 0;
    }
}

/* The last lowerings leave sums and products of constants as the numbers and offsets of resources. */
static bool fold(const struct translator *t, const nir_alu_instr *alu, unsigned component, struct scalar *result)
{
    if (alu->op != nir_op_iadd && alu->op != nir_op_imul && alu->op != nir_op_amul && alu->op != nir_op_ishl &&
        alu->op != nir_op_umin)
        return false;
    struct scalar left = operand(t, alu, 0, component), right = operand(t, alu, 1, component);
    if (left.type || right.type || alu->dest.dest.ssa.bit_size != 32)
        return false;
    uint32_t a = left.bits, b = right.bits;
    uint32_t bits = alu->op == nir_op_iadd   ? a + b
                    : alu->op == nir_op_ishl ? a << b % 32
                    : alu->op == nir_op_umin ? MIN2(a, b)
                                             : a * b;
    *result = (struct scalar){ .bits = bits };
    return true;
}

static struct scalar choose(struct translator *t, const nir_alu_instr *alu, unsigned component)
{
    struct scalar a = operand(t, alu, 1, component), b = operand(t, alu, 2, component);
    uint8_t type = a.type ? a.type : b.type ? b.type : likely_type(&alu->dest.dest.ssa);
    return (struct scalar){ .value =
                                OP(t, SELECT, type, typed(t, alu, 0, component), cast(t, a, type), cast(t, b, type)),
                            .type = type };
}

/* These two are most of any shader. */
static struct scalar sum_or_product(struct translator *t, const nir_alu_instr *alu, unsigned component)
{
    uint8_t type = type_of(nir_type_float, alu->dest.dest.ssa.bit_size);
    kiln_value a = get(t, alu->src[0].src, alu->src[0].swizzle[component], type);
    kiln_value b = get(t, alu->src[1].src, alu->src[1].swizzle[component], type);
    return (struct scalar){ .value = alu->op == nir_op_fadd ? FLOAT_OP(t, FADD, type, a, b) : product(t, type, a, b),
                            .type = type };
}

static struct scalar compute(struct translator *t, const nir_alu_instr *alu, unsigned component)
{
    const nir_op_info *info = &nir_op_infos[alu->op];
    struct scalar result = { .type = type_of(info->output_type, alu->dest.dest.ssa.bit_size) };
    struct plain plain = PLAIN[alu->op];
    kiln_value operands[NIR_MAX_VEC_COMPONENTS];
    if (info->output_size) {
        result.value = gather(t, alu, component, result.type);
    } else {
        operands[1] = operands[2] = 0;
        for (unsigned i = 0; i < info->num_inputs; i++)
            operands[plain.form & SWAPPED ? 1 - i : i] = typed(t, alu, i, component);
        result.value = plain.op ? kiln_build_op(t->builder, plain.op, result.type, plain.form & FLOAT ? t->math : 0, 0,
                                                operands, info->num_inputs)
                                : expand(t, alu, result.type, operands[0], operands[1], operands[2]);
    }
    if (!result.value)
        refuse(t->variant, "the operation %s", info->name);
    return result;
}

void translate_alu(struct translator *t, const nir_alu_instr *alu)
{
    struct scalar *results = t->values[alu->dest.dest.ssa.index];
    t->math = alu->exact ? 0 : KILN_FAST_MATH;
    for (unsigned i = 0; i < alu->dest.dest.ssa.num_components; i++) {
        if (alu->op == nir_op_mov)
            results[i] = operand(t, alu, 0, i);
        else if (nir_op_is_vec(alu->op))
            results[i] = operand(t, alu, i, 0);
        else if (alu->op == nir_op_bcsel)
            results[i] = choose(t, alu, i);
        else if (alu->op == nir_op_fmul || alu->op == nir_op_fadd)
            results[i] = sum_or_product(t, alu, i);
        else if (!fold(t, alu, i, &results[i]))
            results[i] = compute(t, alu, i);
    }
}
