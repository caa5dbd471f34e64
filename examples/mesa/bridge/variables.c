/* Inputs, outputs and private arrays, which NIR still reaches through derefs; and the system values. */
#include "translator.h"

#define CLIP_PLANES 8
#define DISTANCE_BYTES (4 * CLIP_PLANES)
#define NOT_BUILT_IN UINT32_MAX

static kiln_value built_in(struct translator *t, uint32_t space, uint32_t number, uint8_t type, uint32_t bytes)
{
    uint32_t key = number << 8 | space;
    for (unsigned i = 0; i < t->built_in_count; i++)
        if (t->built_ins[i].key == key)
            return t->built_ins[i].variable;
    kiln_variable variable = KILN_INIT(kiln_variable);
    variable.space = space;
    variable.flags = KILN_VARIABLE_BUILT_IN;
    variable.location = number;
    variable.data_type = type;
    variable.bytes = bytes;
    t->variant->reads_primitive_id |= number == KILN_BUILT_IN_PRIMITIVE_ID && space == KILN_SPACE_INPUT;
    t->built_ins[t->built_in_count].key = key;
    return t->built_ins[t->built_in_count++].variable = kiln_build_variable(t->builder, &variable);
}

bool translate_system_value(struct translator *t, const nir_intrinsic_instr *intrinsic)
{
    const nir_ssa_def *def = &intrinsic->dest.ssa;
    uint32_t number;
    uint8_t type = I32, lanes = 1;
    switch (intrinsic->intrinsic) {
#define VALUE(name, built_in_name, its_type, its_lanes) \
    case nir_intrinsic_load_##name: number = KILN_BUILT_IN_##built_in_name, type = its_type, lanes = its_lanes; break
    VALUE(vertex_id, VERTEX_ID, I32, 1);
    VALUE(instance_id, INSTANCE_ID, I32, 1);
    VALUE(primitive_id, PRIMITIVE_ID, I32, 1);
    VALUE(invocation_id, INVOCATION_ID, I32, 1);
    VALUE(patch_vertices_in, PATCH_VERTICES, I32, 1);
    VALUE(tess_coord, TESS_COORD, F32, 3);
    VALUE(tess_level_outer, TESS_LEVEL_OUTER, F32, 4);
    VALUE(tess_level_inner, TESS_LEVEL_INNER, F32, 2);
    VALUE(frag_coord, FRAG_COORD, F32, 4);
    VALUE(front_face, FRONT_FACING, I32, 1);
    VALUE(helper_invocation, HELPER_INVOCATION, I32, 1);
    VALUE(sample_id, SAMPLE_ID, I32, 1);
    VALUE(sample_pos, SAMPLE_POSITION, F32, 2);
    VALUE(sample_mask_in, SAMPLE_MASK, I32, 1);
    VALUE(local_invocation_id, LOCAL_INVOCATION_ID, I32, 3);
    VALUE(local_invocation_index, LOCAL_INVOCATION_INDEX, I32, 1);
    VALUE(workgroup_id, WORKGROUP_ID, I32, 3);
    VALUE(num_workgroups, NUM_WORKGROUPS, I32, 3);
#undef VALUE
    default:
        return false;
    }
    struct address from = { .base = built_in(t, KILN_SPACE_INPUT, number, KILN_VECTOR(type, lanes), 4 * lanes),
                            .space = KILN_SPACE_INPUT };
    load(t, from, def, type, 0);
    if (number == KILN_BUILT_IN_SAMPLE_MASK && t->variant->key->ps.apply_sample_id_mask) {
        kiln_value samples = built_in(t, KILN_SPACE_INPUT, KILN_BUILT_IN_SAMPLE_ID, I32, 4);
        kiln_value sample = OP_WITH(t, LOAD, I32, KILN_ACCESS(KILN_SPACE_INPUT, 2, 0), samples, integer(t, 0));
        set(t, def, 0, OP(t, AND, I32, t->values[def->index][0].value, OP(t, SHL, I32, integer(t, 1), sample)), I32);
    }
    return true;
}

static bool is_attribute(const struct translator *t, const nir_variable *variable)
{
    return t->stage == MESA_SHADER_VERTEX && variable->data.mode == nir_var_shader_in;
}

static bool is_fragment_result(const struct translator *t, const nir_variable *variable)
{
    return t->stage == MESA_SHADER_FRAGMENT && variable->data.mode == nir_var_shader_out;
}

static bool is_varying(const struct translator *t, const nir_variable *variable)
{
    return variable->data.mode & (nir_var_shader_in | nir_var_shader_out) && !is_attribute(t, variable) &&
           !is_fragment_result(t, variable);
}

static bool is_distances(const struct translator *t, const nir_variable *variable)
{
    return is_varying(t, variable) &&
           (variable->data.location == VARYING_SLOT_CLIP_DIST0 || variable->data.location == VARYING_SLOT_CLIP_DIST1);
}

struct built_in_form {
    uint32_t number;
    uint8_t type, bytes;
};

static struct built_in_form built_in_of(const struct translator *t, const nir_variable *variable)
{
#define FORM(name, type, bytes) (struct built_in_form){ KILN_BUILT_IN_##name, type, bytes }
    const struct built_in_form none = { NOT_BUILT_IN, 0, 0 };
    if (is_fragment_result(t, variable)) {
        switch (variable->data.location) {
        case FRAG_RESULT_DEPTH: return FORM(FRAG_DEPTH, F32, 4);
        case FRAG_RESULT_STENCIL: return FORM(FRAG_STENCIL_REF, I32, 4);
        case FRAG_RESULT_SAMPLE_MASK: return FORM(SAMPLE_MASK, I32, 4);
        default: return none;
        }
    }
    switch (is_varying(t, variable) ? variable->data.location : -1) {
    case VARYING_SLOT_POS:
        return t->stage == MESA_SHADER_FRAGMENT ? FORM(FRAG_COORD, F32, 16) : FORM(POSITION, F32, 16);
    case VARYING_SLOT_PSIZ: return FORM(POINT_SIZE, F32, 4);
    case VARYING_SLOT_CLIP_DIST0:
    case VARYING_SLOT_CLIP_DIST1: return FORM(CLIP_DISTANCE, F32, DISTANCE_BYTES);
    case VARYING_SLOT_LAYER: return FORM(LAYER, I32, 4);
    case VARYING_SLOT_VIEWPORT: return FORM(VIEWPORT_INDEX, I32, 4);
    case VARYING_SLOT_PRIMITIVE_ID: return FORM(PRIMITIVE_ID, I32, 4);
    case VARYING_SLOT_FACE: return FORM(FRONT_FACING, I32, 4);
    case VARYING_SLOT_PNTC: return FORM(POINT_COORD, F32, 8);
    case VARYING_SLOT_TESS_LEVEL_OUTER: return FORM(TESS_LEVEL_OUTER, F32, 16);
    case VARYING_SLOT_TESS_LEVEL_INNER: return FORM(TESS_LEVEL_INNER, F32, 8);
    default: return none;
    }
#undef FORM
}

/* The dwords of a variable are floats only if all its numbers are. */
static uint8_t dword_type(const struct translator *t, const nir_variable *variable, const struct glsl_type *type)
{
    const struct glsl_type *element = glsl_without_array(type);
    if (!glsl_type_is_struct_or_ifc(element))
        return glsl_get_base_type(element) == GLSL_TYPE_FLOAT ? F32 : I32;
    return t->stage == MESA_SHADER_FRAGMENT && variable->data.interpolation != INTERP_MODE_FLAT ? F32 : I32;
}

/* An input or output has a slot for each vector. A private array is packed. */
static unsigned size_of(const nir_variable *variable, const struct glsl_type *type)
{
    if (!(variable->data.mode & (nir_var_shader_in | nir_var_shader_out)) || variable->data.compact)
        return 4 * glsl_get_component_slots(type);
    return SLOT_BYTES * glsl_count_attribute_slots(type, false);
}

static uint32_t interpolation_flags(struct translator *t, const nir_variable *input)
{
    const uint64_t colours = VARYING_BIT_COL0 | VARYING_BIT_COL1 | VARYING_BIT_BFC0 | VARYING_BIT_BFC1;
    unsigned mode = input->data.interpolation;
    if (mode == INTERP_MODE_NONE || mode == INTERP_MODE_COLOR)
        t->variant->shaded_slots |= colours & BITFIELD64_BIT(input->data.location);
    return (mode == INTERP_MODE_FLAT ? KILN_VARIABLE_FLAT : 0) |
           (mode == INTERP_MODE_NOPERSPECTIVE ? KILN_VARIABLE_NO_PERSPECTIVE : 0) |
           (input->data.sample     ? KILN_VARIABLE_SAMPLE
            : input->data.centroid ? KILN_VARIABLE_CENTROID
                                   : 0);
}

static uint32_t location_in_interface(const struct translator *t, const nir_variable *variable)
{
    int slot = variable->data.location;
    if (is_attribute(t, variable))
        return variable->data.driver_location;
    if (is_fragment_result(t, variable))
        return slot == FRAG_RESULT_COLOR ? 0 : slot - FRAG_RESULT_DATA0;
    if (slot >= VARYING_SLOT_PATCH0)
        return slot - VARYING_SLOT_PATCH0;
    return location_of(variable->data.mode == nir_var_shader_in ? &t->variant->inputs : &t->variant->outputs, slot);
}

static kiln_value declare_interface(struct translator *t, const nir_variable *from, const struct glsl_type *type,
                                    unsigned stream)
{
    struct built_in_form form = built_in_of(t, from);
    kiln_variable to = KILN_INIT(kiln_variable);
    to.space = from->data.mode == nir_var_shader_in ? KILN_SPACE_INPUT : KILN_SPACE_OUTPUT;
    to.stream = stream;
    if (type != from->type) {
        to.flags = KILN_VARIABLE_ELEMENTS;
        to.elements = glsl_get_length(from->type);
    }
    if (from->data.patch)
        to.flags |= KILN_VARIABLE_PATCH;
    if (t->stage == MESA_SHADER_FRAGMENT && to.space == KILN_SPACE_INPUT)
        to.flags |= interpolation_flags(t, from);
    if (form.number != NOT_BUILT_IN) {
        t->variant->reads_primitive_id |= form.number == KILN_BUILT_IN_PRIMITIVE_ID && to.space == KILN_SPACE_INPUT;
        to.flags |= KILN_VARIABLE_BUILT_IN;
        to.location = form.number;
        to.data_type = form.type;
        to.bytes = form.bytes;
        return kiln_build_variable(t->builder, &to);
    }
    const struct glsl_type *element = glsl_without_array_or_matrix(type);
    unsigned lanes = glsl_type_is_vector_or_scalar(element) ? MIN2(glsl_get_component_slots(element), 4) : 4;
    to.location = location_in_interface(t, from);
    to.component = from->data.location_frac;
    to.index = is_fragment_result(t, from) ? from->data.index : 0;
    to.data_type = KILN_VECTOR(dword_type(t, from, type), lanes);
    to.bytes = size_of(from, type) - SLOT_BYTES + 4 * lanes;
    return kiln_build_variable(t->builder, &to);
}

static kiln_value declare_private(struct translator *t, const nir_variable *from)
{
    kiln_variable to = KILN_INIT(kiln_variable);
    to.space = KILN_SPACE_PRIVATE;
    to.flags = KILN_VARIABLE_UNSET;
    to.bytes = size_of(from, from->type);
    return kiln_build_variable(t->builder, &to);
}

/* Where a deref points, and what the dwords there hold. */
struct place {
    struct address address;
    uint8_t type;
    /* The bytes of a built-in, which NIR may declare larger; otherwise 0. */
    uint8_t room;
};

static struct place start_of(struct translator *t, nir_variable *variable, unsigned stream)
{
    kiln_value *declared = &t->variables[variable->index].by_stream[stream];
    if (variable->data.mode & (nir_var_function_temp | nir_var_shader_temp)) {
        if (!*declared)
            *declared = declare_private(t, variable);
        return (struct place){ .address = { .base = *declared, .space = KILN_SPACE_PRIVATE } };
    }
    const struct glsl_type *type =
        nir_is_arrayed_io(variable, t->stage) ? glsl_get_array_element(variable->type) : variable->type;
    struct built_in_form form = built_in_of(t, variable);
    if (!*declared)
        *declared = declare_interface(t, variable, type, stream);
    struct place place = {
        .address = { .base = *declared,
                     .space = variable->data.mode == nir_var_shader_in ? KILN_SPACE_INPUT : KILN_SPACE_OUTPUT },
        .type = form.type ? form.type : dword_type(t, variable, type),
        .room = form.bytes,
    };
    if (is_distances(t, variable))
        place.address.constant =
            SLOT_BYTES * (variable->data.location - VARYING_SLOT_CLIP_DIST0) + 4 * variable->data.location_frac;
    return place;
}

static struct place follow(struct translator *t, const nir_deref_instr *deref, nir_variable *variable, unsigned stream)
{
    if (deref->deref_type == nir_deref_type_var)
        return start_of(t, variable, stream);
    const nir_deref_instr *parent = nir_deref_instr_parent(deref);
    struct place place = follow(t, parent, variable, stream);
    if (deref->deref_type == nir_deref_type_struct) {
        for (unsigned i = 0; i < deref->strct.index; i++)
            place.address.constant += size_of(variable, glsl_get_struct_field(parent->type, i));
    } else if (parent->deref_type == nir_deref_type_var && place.address.space != KILN_SPACE_PRIVATE &&
               nir_is_arrayed_io(variable, t->stage)) {
        place.address.base = element_of(t, place.address.base, deref->arr.index, 0);
    } else {
        bool is_component = glsl_type_is_vector(parent->type);
        add_offset(t, &place.address, deref->arr.index,
                   is_component ? 4 * glsl_get_component_slots(deref->type) : size_of(variable, deref->type));
    }
    return place;
}

static uint8_t type_at(struct place place, const nir_deref_instr *deref)
{
    return place.type ? place.type : glsl_get_base_type(deref->type) == GLSL_TYPE_FLOAT ? F32 : I32;
}

/* Assembly programs and TGSI make a vec4 of every built-in. The components that it lacks are (0, 0, 1). */
static void load_variable(struct translator *t, const nir_deref_instr *deref, nir_variable *variable,
                          const nir_ssa_def *def)
{
    struct place place = follow(t, deref, variable, 0);
    nir_ssa_def present = *def;
    if (place.room)
        present.num_components = MIN2(def->num_components, place.room / 4);
    load(t, place.address, &present, type_at(place, deref), 0);
    for (unsigned i = present.num_components; i < def->num_components; i++)
        t->values[def->index][i] = (struct scalar){ .bits = i == 3 ? fui(1) : 0 };
    if (is_varying(t, variable) && variable->data.location == VARYING_SLOT_FACE &&
        glsl_get_base_type(deref->type) == GLSL_TYPE_FLOAT) {
        kiln_value is_front = OP(t, NE, BOOL, t->values[def->index][0].value, integer(t, 0));
        set(t, def, 0, OP(t, SELECT, F32, is_front, real(t, F32, 1), real(t, F32, -1)), F32);
    }
}

/* The chip clips only by distances. The planes are at the start of the driver's values. */
static void store_distances_to_planes(struct translator *t, kiln_value vertex_output)
{
    kiln_value planes = block_in_bank(t, R600_BUFFER_INFO_CONST_BUFFER, CLIP_PLANES * SLOT_BYTES, 0), v[4], p[4];
    kiln_value distances = built_in(t, KILN_SPACE_OUTPUT, KILN_BUILT_IN_CLIP_DISTANCE, F32, DISTANCE_BYTES);
    kiln_value vertex =
        OP_WITH(t, LOAD, KILN_VECTOR(F32, 4), KILN_ACCESS(KILN_SPACE_OUTPUT, 2, 0), vertex_output, integer(t, 0));
    kiln_build_split(t->builder, vertex, v, 4);
    for (unsigned i = 0; i < CLIP_PLANES; i++) {
        kiln_value plane = OP_WITH(t, LOAD, KILN_VECTOR(F32, 4), KILN_ACCESS(KILN_SPACE_UNIFORM, 2, 0), planes,
                                   integer(t, SLOT_BYTES * i));
        kiln_build_split(t->builder, plane, p, 4);
        kiln_value distance = kiln_build_op(t->builder, KILN_OP_DOT, F32, KILN_FAST_MATH, 0,
                                            OPERANDS(v[0], p[0], v[1], p[1], v[2], p[2], v[3], p[3]));
        OP_WITH(t, STORE, KILN_TYPE_VOID, KILN_ACCESS(KILN_SPACE_OUTPUT, 2, 0), distances, integer(t, 4 * i), distance);
    }
}

/* Packing may have put varyings of several streams in one vector. */
static unsigned stream_of(const struct translator *t, const nir_variable *variable, unsigned component)
{
    if (t->stage != MESA_SHADER_GEOMETRY || variable->data.mode != nir_var_shader_out)
        return 0;
    if (variable->data.stream & NIR_STREAM_PACKED)
        return variable->data.stream >> 2 * ((variable->data.location_frac + component) % 4) & 3;
    return variable->data.stream;
}

/* Other variables are declared at their first use. But the fetch shader needs a register for each attribute, and
 * stream-out may capture an output that is never written. */
void declare_fixed_interface(struct translator *t)
{
    nir_variable_mode modes = (t->stage == MESA_SHADER_VERTEX ? nir_var_shader_in : 0) |
                              (t->variant->target.capture_count ? nir_var_shader_out : 0);
    if (!modes)
        return;
    nir_foreach_variable_with_modes(variable, t->variant->nir, modes) {
        unsigned components = variable->data.stream & NIR_STREAM_PACKED ? 4 : 1;
        for (unsigned i = 0; i < components; i++)
            start_of(t, variable, stream_of(t, variable, i));
    }
}

static void store_variable(struct translator *t, const nir_deref_instr *deref, nir_variable *variable, nir_src data,
                           unsigned mask)
{
    while (mask) {
        unsigned stream = stream_of(t, variable, ffs(mask) - 1), together = 0;
        u_foreach_bit(i, mask)
            together |= (stream_of(t, variable, i) == stream) << i;
        mask &= ~together;
        struct place place = follow(t, deref, variable, stream);
        store(t, place.address, data, place.room ? together & BITFIELD_MASK(place.room / 4) : together,
              type_at(place, deref), 0);
        if (is_varying(t, variable) && variable->data.location == VARYING_SLOT_CLIP_VERTEX &&
            feeds_rasteriser(t->variant))
            store_distances_to_planes(t, place.address.base);
    }
}

/* The state tracker has made an index into the inputs a choice among their values. */
static void interpolate(struct translator *t, const nir_intrinsic_instr *intrinsic, nir_variable *variable)
{
    const nir_deref_instr *deref = nir_src_as_deref(intrinsic->src[0]);
    const nir_ssa_def *def = &intrinsic->dest.ssa;
    struct place place = follow(t, deref, variable, 0);
    if (variable->data.interpolation == INTERP_MODE_FLAT || place.type != F32) {
        load(t, place.address, def, place.type, 0);
        return;
    }
    if (place.address.dynamic) {
        refuse(t->variant, "interpolation of an input that is chosen at run time");
        return;
    }
    kiln_value operands[] = { place.address.base, offset_of(t, place.address), 0 };
    if (intrinsic->intrinsic == nir_intrinsic_interp_deref_at_sample)
        operands[2] = get(t, intrinsic->src[1], 0, I32);
    if (intrinsic->intrinsic == nir_intrinsic_interp_deref_at_offset)
        operands[2] = get_vector(t, intrinsic->src[1], 2, F32);
    uint32_t type = KILN_VECTOR(F32, def->num_components);
    set_vector(t, def, kiln_build_op(t->builder, KILN_OP_INTERPOLATE, type, 0, 0, operands, operands[2] ? 3 : 2),
               def->num_components, F32);
}

bool translate_variable_access(struct translator *t, const nir_intrinsic_instr *intrinsic)
{
    nir_intrinsic_op op = intrinsic->intrinsic;
    if (op != nir_intrinsic_load_deref && op != nir_intrinsic_store_deref &&
        op != nir_intrinsic_interp_deref_at_centroid && op != nir_intrinsic_interp_deref_at_sample &&
        op != nir_intrinsic_interp_deref_at_offset)
        return false;
    const nir_deref_instr *deref = nir_src_as_deref(intrinsic->src[0]);
    nir_variable *variable = nir_deref_instr_get_variable(deref);
    if (!variable ||
        variable->data.mode & ~(nir_var_shader_in | nir_var_shader_out | nir_var_function_temp | nir_var_shader_temp))
        return false;
    if (op == nir_intrinsic_load_deref)
        load_variable(t, deref, variable, &intrinsic->dest.ssa);
    else if (op == nir_intrinsic_store_deref)
        store_variable(t, deref, variable, intrinsic->src[1], nir_intrinsic_write_mask(intrinsic));
    else
        interpolate(t, intrinsic, variable);
    return true;
}
