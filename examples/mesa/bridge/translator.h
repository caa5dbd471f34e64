/* Walks NIR once, as the state tracker hands it over, and calls the builder. It runs none of NIR's passes.
 *
 * NIR's values have no types, and ours have. Each component keeps the type that it was made with, and is cast where a
 * use wants another. A constant takes the type of each use.
 */
#ifndef TRANSLATOR_H
#define TRANSLATOR_H

#include "bridge.h"

#define MAX_COMPONENTS 4
#define MAX_BUILT_INS 24

#define BOOL KILN_TYPE_BOOL
#define I32 KILN_TYPE_I32
#define I64 KILN_TYPE_I64
#define F32 KILN_TYPE_F32
#define F64 KILN_TYPE_F64

/* One component of an SSA value. It is a constant if it has no type. */
struct scalar {
    union {
        uint64_t bits;
        struct {
            kiln_value value;
            /* A phi's. */
            uint32_t local;
        };
    };
    uint8_t type;
};

/* A base and a byte offset, which is `dynamic`, if there is one, plus `constant`. */
struct address {
    kiln_value base, dynamic;
    uint32_t constant, space;
};

/* What has been declared for one of NIR's variables. A geometry shader's output has one for each stream. */
struct declared {
    kiln_value by_stream[PIPE_MAX_VERTEX_STREAMS];
};

struct translator {
    struct variant *variant;
    kiln_builder *builder;
    gl_shader_stage stage;
    /* The KILN_MATH_* of the instruction at hand. */
    uint32_t math;

    /* By an SSA value's index; by a variable's. */
    struct scalar (*values)[MAX_COMPONENTS];
    struct declared *variables;

    struct { uint32_t key; kiln_value variable; } built_ins[MAX_BUILT_INS];
    unsigned built_in_count;
    /* One for each of the target's binds. They lie outside, so that they are not cleared for each shader. */
    uint64_t *resource_keys;
    kiln_value *resources;
    kiln_value shared;
};

/* values.c */
uint8_t likely_type(const nir_ssa_def *def);
kiln_value cast(struct translator *t, struct scalar scalar, uint8_t type);
kiln_value vector_of(struct translator *t, const kiln_value *lanes, unsigned count, uint8_t type);
kiln_value get_vector(struct translator *t, nir_src source, unsigned count, uint8_t type);
void set_vector(struct translator *t, const nir_ssa_def *def, kiln_value vector, unsigned lanes, uint8_t type);
void add_offset(struct translator *t, struct address *address, nir_src index, uint32_t stride);
kiln_value offset_of(struct translator *t, struct address address);
void load(struct translator *t, struct address from, const nir_ssa_def *def, uint8_t type, unsigned flags);
void store(struct translator *t, struct address to, nir_src data, unsigned mask, uint8_t type, unsigned flags);

/* alu.c */
void translate_alu(struct translator *t, const nir_alu_instr *alu);

/* variables.c */
void declare_fixed_interface(struct translator *t);
bool translate_variable_access(struct translator *t, const nir_intrinsic_instr *intrinsic);
bool translate_system_value(struct translator *t, const nir_intrinsic_instr *intrinsic);

/* resources.c */
kiln_value find_resource(const struct translator *t, uint64_t key);
kiln_value declare_resource(struct translator *t, uint64_t key, kiln_variable variable, kiln_slots slots);
kiln_value element_of(struct translator *t, kiln_value array, nir_src index, unsigned first);
kiln_value block_in_bank(struct translator *t, unsigned bank, uint32_t bytes, unsigned elements);
kiln_slots storage_slots(const struct translator *t, unsigned index);
void declare_counters(struct translator *t);
bool translate_memory(struct translator *t, const nir_intrinsic_instr *intrinsic);
int atomic_operation(nir_intrinsic_op op);
kiln_value atomic_operand(struct translator *t, const nir_intrinsic_instr *intrinsic, unsigned first);

/* images.c */
void translate_texture(struct translator *t, const nir_tex_instr *tex);
bool translate_image(struct translator *t, const nir_intrinsic_instr *intrinsic);

/* The high bits of a resource's key. */
enum resource_kind { UNIFORM_BLOCK = 1, STORAGE_BUFFER, TEXTURE, IMAGE };

static inline uint64_t resource_key(enum resource_kind kind, uint32_t index, uint32_t form)
{
    return (uint64_t)kind << 56 | (uint64_t)form << 32 | index;
}

#define OPERANDS(...) (const kiln_value[]){ __VA_ARGS__ }, ARRAY_SIZE(((const kiln_value[]){ __VA_ARGS__ }))
/* An instruction with no flags; one of float arithmetic; one with an immediate. */
#define OP(t, op, type, ...) kiln_build_op((t)->builder, KILN_OP_##op, type, 0, 0, OPERANDS(__VA_ARGS__))
#define FLOAT_OP(t, op, type, ...) kiln_build_op((t)->builder, KILN_OP_##op, type, (t)->math, 0, OPERANDS(__VA_ARGS__))
#define OP_WITH(t, op, type, immediate, ...) \
    kiln_build_op((t)->builder, KILN_OP_##op, type, 0, immediate, OPERANDS(__VA_ARGS__))

static inline uint8_t type_of(nir_alu_type type, unsigned bit_size)
{
    /* By the base-2 logarithm of the size: the integer, and the float. */
    static const uint8_t TYPES[][2] = {
        { BOOL, BOOL }, [3] = { KILN_TYPE_I8, KILN_TYPE_I8 }, { KILN_TYPE_I16, KILN_TYPE_F16 }, { I32, F32 },
        { I64, F64 },
    };
    return TYPES[ffs(bit_size) - 1][nir_alu_type_get_base_type(type) == nir_type_float];
}

static inline kiln_value integer(struct translator *t, uint32_t bits)
{
    return kiln_build_constant(t->builder, I32, bits);
}

static inline kiln_value real(struct translator *t, uint8_t type, double number)
{
    union di wide = { .d = number };
    return kiln_build_constant(t->builder, type, type == F64 ? wide.ui : fui(number));
}

static inline struct scalar scalar_of(const struct translator *t, nir_src source, unsigned component)
{
    return t->values[source.ssa->index][component];
}

static inline bool is_constant(const struct translator *t, nir_src source)
{
    return !scalar_of(t, source, 0).type;
}

static inline kiln_value get(struct translator *t, nir_src source, unsigned component, uint8_t type)
{
    struct scalar scalar = scalar_of(t, source, component);
    return scalar.type == type ? scalar.value : cast(t, scalar, type);
}

static inline void set(struct translator *t, const nir_ssa_def *def, unsigned component, kiln_value value, uint8_t type)
{
    t->values[def->index][component] = (struct scalar){ .value = value, .type = type };
}

#endif
