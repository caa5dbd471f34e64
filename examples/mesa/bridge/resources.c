/* Uniform blocks, storage buffers, shared memory and atomic counters. NIR has numbered them, and each is declared at
 * its first use with the slots that the driver binds that number to. */
#include "translator.h"

kiln_value find_resource(const struct translator *t, uint64_t key)
{
    for (unsigned i = 0; i < t->variant->target.bind_count; i++)
        if (t->resource_keys[i] == key)
            return t->resources[i];
    return 0;
}

/* Its binding is only its place in the list. */
kiln_value declare_resource(struct translator *t, uint64_t key, kiln_variable variable, kiln_slots slots)
{
    uint32_t *count = &t->variant->target.bind_count;
    if (*count == MAX_BINDS)
        return refuse(t->variant, "more than %d resources", MAX_BINDS);
    variable.struct_size = sizeof variable;
    variable.binding = *count;
    variable.flags |= variable.elements ? KILN_VARIABLE_ELEMENTS : 0;
    t->variant->lists->binds[*count] = (kiln_bind){ .binding = *count, .slots = slots };
    t->resource_keys[*count] = key;
    return t->resources[(*count)++] = kiln_build_variable(t->builder, &variable);
}

/* `first` is the number that the index gives the array's first element. */
kiln_value element_of(struct translator *t, kiln_value array, nir_src index, unsigned first)
{
    struct address element = { .constant = -first };
    add_offset(t, &element, index, 1);
    return OP(t, ELEMENT, KILN_TYPE_VOID, array, offset_of(t, element));
}

/* With no `elements` it is a single block. */
kiln_value block_in_bank(struct translator *t, unsigned bank, uint32_t bytes, unsigned elements)
{
    uint64_t key = resource_key(UNIFORM_BLOCK, bank, elements);
    kiln_value known = find_resource(t, key);
    if (known)
        return known;
    kiln_slots slots = { .chosen = KILN_SLOT_BANK | KILN_SLOT_RESOURCE, .bank = bank, .resource = bank };
    return declare_resource(
        t, key, (kiln_variable){ .space = KILN_SPACE_UNIFORM, .bytes = bytes, .elements = elements }, slots);
}

/* Block 0 has the loose uniforms, and is never chosen at run time. */
static kiln_value uniform_block(struct translator *t, nir_src index)
{
    if (is_constant(t, index))
        return block_in_bank(t, scalar_of(t, index, 0).bits, R600_MAX_CONST_BUFFER_SIZE, 0);
    const shader_info *info = &t->variant->nir->info;
    unsigned count = CLAMP(info->num_ubos - info->first_ubo_is_default_ubo, 1, R600_MAX_USER_CONST_BUFFERS - 1);
    return element_of(t, block_in_bank(t, 1, R600_MAX_CONST_BUFFER_SIZE, count), index, 1);
}

/* The images come first among the storage, and their RATs follow the colour targets. */
kiln_slots storage_slots(const struct translator *t, unsigned index)
{
    return (kiln_slots){
        .chosen = KILN_SLOT_RESOURCE | KILN_SLOT_RAT | KILN_SLOT_RETURN_RESOURCE,
        .resource = R600_IMAGE_REAL_RESOURCE_OFFSET + index,
        .return_resource = R600_IMAGE_IMMED_RESOURCE_OFFSET + index,
        .rat = (t->variant->target.flags & KILN_DUAL_SOURCE ? 2 : t->variant->target.colour_targets) + index,
    };
}

static kiln_value storage_buffer(struct translator *t, nir_src index)
{
    const shader_info *info = &t->variant->nir->info;
    bool is_array = !is_constant(t, index);
    unsigned first = is_array ? 0 : scalar_of(t, index, 0).bits;
    uint64_t key = resource_key(STORAGE_BUFFER, first, is_array);
    kiln_value buffer = find_resource(t, key);
    if (!buffer)
        buffer = declare_resource(
            t, key, (kiln_variable){ .space = KILN_SPACE_GLOBAL, .elements = is_array ? info->num_ssbos : 0 },
            storage_slots(t, info->num_images + first));
    return is_array ? element_of(t, buffer, index, 0) : buffer;
}

static struct address address_in(struct translator *t, uint32_t space, kiln_value base, nir_src offset)
{
    struct address address = { .base = base, .space = space };
    add_offset(t, &address, offset, 1);
    return address;
}

static struct address shared_address(struct translator *t, const nir_intrinsic_instr *intrinsic, nir_src offset)
{
    if (!t->shared) {
        kiln_variable variable = KILN_INIT(kiln_variable);
        variable.space = KILN_SPACE_SHARED;
        variable.bytes = t->variant->nir->info.shared_size;
        t->shared = kiln_build_variable(t->builder, &variable);
    }
    struct address address = address_in(t, KILN_SPACE_SHARED, t->shared, offset);
    address.constant += nir_intrinsic_base(intrinsic);
    return address;
}

static unsigned memory_flags(const nir_intrinsic_instr *intrinsic)
{
    enum gl_access_qualifier access = nir_intrinsic_access(intrinsic);
    return (access & ACCESS_VOLATILE ? KILN_MEMORY_VOLATILE : 0) |
           (access & ACCESS_COHERENT ? KILN_MEMORY_COHERENT : 0);
}

/* The KILN_ATOMIC_* of an intrinsic, or -1. */
int atomic_operation(nir_intrinsic_op op)
{
#define IN_MEMORY(name) \
    case nir_intrinsic_ssbo_atomic_##name: \
    case nir_intrinsic_shared_atomic_##name: \
    case nir_intrinsic_image_atomic_##name
#define ON_COUNTER(name) case nir_intrinsic_atomic_counter_##name##_deref
    switch (op) {
    ON_COUNTER(read): return KILN_ATOMIC_LOAD;
    IN_MEMORY(add): ON_COUNTER(add): ON_COUNTER(inc): ON_COUNTER(pre_dec): ON_COUNTER(post_dec): return KILN_ATOMIC_ADD;
    IN_MEMORY(imin): return KILN_ATOMIC_SMIN;
    IN_MEMORY(imax): return KILN_ATOMIC_SMAX;
    IN_MEMORY(umin): ON_COUNTER(min): return KILN_ATOMIC_UMIN;
    IN_MEMORY(umax): ON_COUNTER(max): return KILN_ATOMIC_UMAX;
    IN_MEMORY(and): ON_COUNTER(and): return KILN_ATOMIC_AND;
    IN_MEMORY(or): ON_COUNTER(or): return KILN_ATOMIC_OR;
    IN_MEMORY(xor): ON_COUNTER(xor): return KILN_ATOMIC_XOR;
    IN_MEMORY(exchange): ON_COUNTER(exchange): return KILN_ATOMIC_EXCHANGE;
    IN_MEMORY(comp_swap): ON_COUNTER(comp_swap): return KILN_ATOMIC_COMPARE_EXCHANGE;
    default: return -1;
    }
#undef IN_MEMORY
#undef ON_COUNTER
}

/* NIR has the value to compare with first, and we have the new one first. */
kiln_value atomic_operand(struct translator *t, const nir_intrinsic_instr *intrinsic, unsigned first)
{
    kiln_value operand = get(t, intrinsic->src[first], 0, I32);
    if (atomic_operation(intrinsic->intrinsic) != KILN_ATOMIC_COMPARE_EXCHANGE)
        return operand;
    return OP(t, VECTOR, KILN_VECTOR(I32, 2), get(t, intrinsic->src[first + 1], 0, I32), operand);
}

static kiln_value atomic(struct translator *t, const nir_intrinsic_instr *intrinsic, struct address at,
                         kiln_value operand)
{
    kiln_value old = kiln_build_op(t->builder, KILN_OP_ATOMIC, I32, atomic_operation(intrinsic->intrinsic),
                                   KILN_ACCESS(at.space, 2, 0), OPERANDS(at.base, offset_of(t, at), operand));
    set(t, &intrinsic->dest.ssa, 0, old, I32);
    return old;
}

/* All are declared, used or not, since the driver numbers the next stage's counters from their count. */
void declare_counters(struct translator *t)
{
    if (!t->variant->nir->info.num_abos)
        return;
    nir_foreach_uniform_variable(from, t->variant->nir) {
        if (!glsl_contains_atomic(from->type))
            continue;
        kiln_variable to = KILN_INIT(kiln_variable);
        to.space = KILN_SPACE_GLOBAL;
        to.flags = KILN_VARIABLE_COUNTER | (glsl_type_is_array(from->type) ? KILN_VARIABLE_ELEMENTS : 0);
        to.elements = glsl_get_aoa_size(from->type);
        to.bytes = sizeof(uint32_t);
        to.set = KILN_COUNTER_SET;
        to.binding = from->data.binding;
        to.location = from->data.offset;
        t->variables[from->index].by_stream[0] = kiln_build_variable(t->builder, &to);
    }
}

static void count(struct translator *t, const nir_intrinsic_instr *intrinsic)
{
    const nir_deref_instr *deref = nir_src_as_deref(intrinsic->src[0]);
    const nir_variable *variable = nir_deref_instr_get_variable(deref);
    struct address counter = { .base = t->variables[variable->index].by_stream[0], .space = KILN_SPACE_GLOBAL },
                   element = { 0 };
    for (; deref->deref_type == nir_deref_type_array; deref = nir_deref_instr_parent(deref))
        add_offset(t, &element, deref->arr.index, MAX2(glsl_get_aoa_size(deref->type), 1));
    if (glsl_type_is_array(variable->type))
        counter.base = OP(t, ELEMENT, KILN_TYPE_VOID, counter.base, offset_of(t, element));

    switch (intrinsic->intrinsic) {
    case nir_intrinsic_atomic_counter_read_deref:
        atomic(t, intrinsic, counter, integer(t, 0));
        break;
    case nir_intrinsic_atomic_counter_inc_deref:
        atomic(t, intrinsic, counter, integer(t, 1));
        break;
    case nir_intrinsic_atomic_counter_post_dec_deref:
        atomic(t, intrinsic, counter, integer(t, -1));
        break;
    case nir_intrinsic_atomic_counter_pre_dec_deref:
        set(t, &intrinsic->dest.ssa, 0, OP(t, SUB, I32, atomic(t, intrinsic, counter, integer(t, -1)), integer(t, 1)),
            I32);
        break;
    default:
        atomic(t, intrinsic, counter, atomic_operand(t, intrinsic, 1));
    }
}

static bool translate_atomic(struct translator *t, const nir_intrinsic_instr *intrinsic)
{
    const nir_src *sources = intrinsic->src;
    if (atomic_operation(intrinsic->intrinsic) < 0 || nir_intrinsic_has_image_dim(intrinsic))
        return false;
    if (nir_src_as_deref(sources[0]))
        count(t, intrinsic);
    else if (nir_intrinsic_has_base(intrinsic))
        atomic(t, intrinsic, shared_address(t, intrinsic, sources[0]), atomic_operand(t, intrinsic, 1));
    else
        atomic(t, intrinsic, address_in(t, KILN_SPACE_GLOBAL, storage_buffer(t, sources[0]), sources[1]),
               atomic_operand(t, intrinsic, 2));
    return true;
}

static uint8_t stored_type(const struct translator *t, nir_src data)
{
    return scalar_of(t, data, 0).type == F32 ? F32 : I32;
}

bool translate_memory(struct translator *t, const nir_intrinsic_instr *intrinsic)
{
    const nir_src *sources = intrinsic->src;
    const nir_ssa_def *def = &intrinsic->dest.ssa;
    switch (intrinsic->intrinsic) {
    case nir_intrinsic_load_ubo:
        load(t, address_in(t, KILN_SPACE_UNIFORM, uniform_block(t, sources[0]), sources[1]), def, likely_type(def), 0);
        return true;
    case nir_intrinsic_load_ssbo:
        load(t, address_in(t, KILN_SPACE_GLOBAL, storage_buffer(t, sources[0]), sources[1]), def, likely_type(def),
             memory_flags(intrinsic));
        return true;
    case nir_intrinsic_store_ssbo:
        store(t, address_in(t, KILN_SPACE_GLOBAL, storage_buffer(t, sources[1]), sources[2]), sources[0],
              nir_intrinsic_write_mask(intrinsic), stored_type(t, sources[0]), memory_flags(intrinsic));
        return true;
    case nir_intrinsic_get_ssbo_size:
        set(t, def, 0, OP(t, BUFFER_SIZE, I32, storage_buffer(t, sources[0])), I32);
        return true;
    case nir_intrinsic_load_shared:
        load(t, shared_address(t, intrinsic, sources[0]), def, likely_type(def), 0);
        return true;
    case nir_intrinsic_store_shared:
        store(t, shared_address(t, intrinsic, sources[1]), sources[0], nir_intrinsic_write_mask(intrinsic),
              stored_type(t, sources[0]), 0);
        return true;
    default:
        return translate_atomic(t, intrinsic);
    }
}
