/* Types for NIR's untyped values, and their way to and from memory. */
#include "translator.h"

/* Whether an instruction takes its operands as they come. */
static bool is_untyped(nir_op op)
{
    return nir_op_is_vec(op) || op == nir_op_bcsel;
}

/* A wrong guess costs only a cast, which is no instruction on the chip. */
uint8_t likely_type(const nir_ssa_def *def)
{
    nir_foreach_use(use, def) {
        if (use->parent_instr->type != nir_instr_type_alu)
            continue;
        const nir_alu_instr *user = nir_instr_as_alu(use->parent_instr);
        if (!is_untyped(user->op))
            return type_of(nir_op_infos[user->op].input_types[container_of(use, nir_alu_src, src) - user->src],
                           def->bit_size);
    }
    return type_of(def->bit_size == 64 ? nir_type_int : nir_type_float, def->bit_size);
}

kiln_value cast(struct translator *t, struct scalar scalar, uint8_t type)
{
    if (!scalar.type)
        return kiln_build_constant(t->builder, type, scalar.bits);
    return scalar.type == type ? scalar.value : OP(t, BITCAST, type, scalar.value);
}

kiln_value vector_of(struct translator *t, const kiln_value *lanes, unsigned count, uint8_t type)
{
    return count == 1 ? lanes[0]
                      : kiln_build_op(t->builder, KILN_OP_VECTOR, KILN_VECTOR(type, count), 0, 0, lanes, count);
}

kiln_value get_vector(struct translator *t, nir_src source, unsigned count, uint8_t type)
{
    kiln_value lanes[MAX_COMPONENTS];
    for (unsigned i = 0; i < count; i++)
        lanes[i] = get(t, source, i, type);
    return vector_of(t, lanes, count, type);
}

/* Components past the vector's last are zero. */
void set_vector(struct translator *t, const nir_ssa_def *def, kiln_value vector, unsigned lanes, uint8_t type)
{
    kiln_value components[MAX_COMPONENTS] = { 0 };
    kiln_build_split(t->builder, vector, components, lanes);
    for (unsigned i = 0; i < def->num_components; i++)
        set(t, def, i, components[i], i < lanes ? type : KILN_TYPE_VOID);
}

void add_offset(struct translator *t, struct address *address, nir_src index, uint32_t stride)
{
    if (is_constant(t, index)) {
        address->constant += scalar_of(t, index, 0).bits * stride;
        return;
    }
    kiln_value term = get(t, index, 0, I32);
    if (stride != 1)
        term = OP(t, MUL, I32, term, integer(t, stride));
    address->dynamic = address->dynamic ? OP(t, ADD, I32, address->dynamic, term) : term;
}

kiln_value offset_of(struct translator *t, struct address address)
{
    if (address.dynamic && !address.constant)
        return address.dynamic;
    kiln_value constant = integer(t, address.constant);
    return address.dynamic ? OP(t, ADD, I32, address.dynamic, constant) : constant;
}

/* Memory holds dwords of `type`: two for a 64-bit component, and for a bool one that is not zero. */
void load(struct translator *t, struct address from, const nir_ssa_def *def, uint8_t type, unsigned flags)
{
    unsigned count = def->num_components << (def->bit_size == 64);
    kiln_value dwords[2 * MAX_COMPONENTS];
    if (def->bit_size != 32)
        type = I32;
    for (unsigned first = 0; first < count; first += 4, from.constant += SLOT_BYTES) {
        unsigned lanes = MIN2(count - first, 4);
        kiln_value loaded = OP_WITH(t, LOAD, KILN_VECTOR(type, lanes), KILN_ACCESS(from.space, 2, flags), from.base,
                                    offset_of(t, from));
        kiln_build_split(t->builder, loaded, dwords + first, lanes);
    }
    for (unsigned i = 0; i < def->num_components; i++) {
        if (def->bit_size == 64)
            set(t, def, i, OP(t, PACK64, I64, dwords[2 * i], dwords[2 * i + 1]), I64);
        else if (def->bit_size == 1)
            set(t, def, i, OP(t, NE, BOOL, dwords[i], integer(t, 0)), BOOL);
        else
            set(t, def, i, dwords[i], type);
    }
}

/* Each run of components in `mask` is one store, as far as it stays among four dwords. */
void store(struct translator *t, struct address to, nir_src data, unsigned mask, uint8_t type, unsigned flags)
{
    unsigned bit_size = data.ssa->bit_size, dword_mask = 0;
    kiln_value dwords[2 * MAX_COMPONENTS];
    if (bit_size != 32)
        type = I32;
    u_foreach_bit(i, mask & BITFIELD_MASK(data.ssa->num_components)) {
        if (bit_size == 64) {
            dwords[2 * i] = OP(t, LOW32, I32, get(t, data, i, I64));
            dwords[2 * i + 1] = OP(t, HIGH32, I32, get(t, data, i, I64));
        } else if (bit_size == 1) {
            dwords[i] = OP(t, SELECT, I32, get(t, data, i, BOOL), integer(t, ~0u), integer(t, 0));
        } else {
            dwords[i] = get(t, data, i, type);
        }
        dword_mask |= bit_size == 64 ? 3 << 2 * i : 1 << i;
    }
    for (unsigned row = 0; row < ARRAY_SIZE(dwords); row += 4) {
        for (unsigned left = dword_mask & 0xF << row; left;) {
            int first, count;
            u_bit_scan_consecutive_range(&left, &first, &count);
            struct address at = to;
            at.constant += 4 * first;
            OP_WITH(t, STORE, KILN_TYPE_VOID, KILN_ACCESS(to.space, 2, flags), to.base, offset_of(t, at),
                    vector_of(t, dwords + first, count, type));
        }
    }
}
