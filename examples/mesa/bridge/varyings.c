/* Gives each varying a location of ours, and the number by which a stage from Mesa's compiler knows it. So either
 * compiler's stages can follow the other's.
 *
 * | Between                             | The number is | Chosen by                           |
 * | ----------------------------------- | ------------- | ----------------------------------- |
 * | the last stage and the fragment's   | a semantic id | Mesa's formula                      |
 * | a stage and the geometry shader     | a ring's slot | the geometry shader, in its input[] |
 * | vertex, control and evaluation      | a slot in LDS | Mesa's fixed table                  |
 */
#include "bridge.h"
#include "tgsi/tgsi_from_mesa.h"

/* Mesa's generic varyings follow the eight texture coordinates and the point coordinate. */
#define FIRST_GENERIC_SID 9
#define POINT_COORD_SID 8

/* The location of a slot that is a built-in to us, or 0. */
static uint8_t built_in_location(gl_varying_slot slot)
{
    switch (slot) {
    case VARYING_SLOT_POS: return KILN_LOCATION_POSITION;
    case VARYING_SLOT_PSIZ: return KILN_LOCATION_POINT_SIZE;
    case VARYING_SLOT_CLIP_DIST0: return KILN_LOCATION_CLIP_DISTANCES;
    case VARYING_SLOT_CLIP_DIST1: return KILN_LOCATION_CLIP_DISTANCES + 1;
    case VARYING_SLOT_LAYER: return KILN_LOCATION_LAYER_AND_VIEWPORT;
    case VARYING_SLOT_VIEWPORT: return KILN_LOCATION_LAYER_AND_VIEWPORT + 1;
    case VARYING_SLOT_PRIMITIVE_ID: return KILN_LOCATION_PRIMITIVE_ID;
    case VARYING_SLOT_PNTC: return KILN_LOCATION_POINT_COORD;
    case VARYING_SLOT_TESS_LEVEL_OUTER: return KILN_LOCATION_TESSELLATION_LEVELS;
    case VARYING_SLOT_TESS_LEVEL_INNER: return KILN_LOCATION_TESSELLATION_LEVELS + 1;
    default: return 0;
    }
}

uint8_t location_of(const struct interface *interface, gl_varying_slot slot)
{
    if (slot >= VARYING_SLOT_PATCH0)
        return KILN_LOCATION_PATCH + slot - VARYING_SLOT_PATCH0;
    uint8_t built_in = built_in_location(slot);
    return built_in ? built_in : util_bitcount64(interface->located & BITFIELD64_MASK(slot));
}

static void name_of(gl_varying_slot slot, unsigned *name, unsigned *sid)
{
    tgsi_get_gl_varying_semantic(slot, true, name, sid);
    if (*name == TGSI_SEMANTIC_GENERIC)
        *sid += FIRST_GENERIC_SID;
    else if (*name == TGSI_SEMANTIC_PCOORD)
        *sid = POINT_COORD_SID;
}

gl_varying_slot slot_of_ring_input(const struct r600_shader_io *input)
{
    switch (input->name) {
    case TGSI_SEMANTIC_GENERIC: return VARYING_SLOT_VAR0 + input->sid - FIRST_GENERIC_SID;
    case TGSI_SEMANTIC_TEXCOORD: return VARYING_SLOT_TEX0 + input->sid;
    case TGSI_SEMANTIC_COLOR: return VARYING_SLOT_COL0 + input->sid;
    case TGSI_SEMANTIC_BCOLOR: return VARYING_SLOT_BFC0 + input->sid;
    case TGSI_SEMANTIC_CLIPDIST: return VARYING_SLOT_CLIP_DIST0 + input->sid;
    case TGSI_SEMANTIC_CLIPVERTEX: return VARYING_SLOT_CLIP_VERTEX;
    case TGSI_SEMANTIC_FOG: return VARYING_SLOT_FOGC;
    case TGSI_SEMANTIC_PSIZE: return VARYING_SLOT_PSIZ;
    case TGSI_SEMANTIC_PCOORD: return VARYING_SLOT_PNTC;
    default: return VARYING_SLOT_POS;
    }
}

uint8_t semantic_id(gl_varying_slot slot)
{
    unsigned name, sid;
    name_of(slot, &name, &sid);
    bool is_plain = name == TGSI_SEMANTIC_GENERIC || name == TGSI_SEMANTIC_TEXCOORD || name == TGSI_SEMANTIC_PCOORD;
    return 1 + (is_plain ? sid : 0x80 | name << 3 | sid);
}

/* Mesa's table puts the fog and the texture coordinates over the position. Ours follow its last slot instead. */
static uint8_t lds_slot(gl_varying_slot slot)
{
    enum { FIRST_GENERIC = 9, FOG = FIRST_GENERIC + MAX_VARYING };
    if (slot >= VARYING_SLOT_VAR0)
        return FIRST_GENERIC + slot - VARYING_SLOT_VAR0;
    switch (slot) {
    case VARYING_SLOT_POS: return 0;
    case VARYING_SLOT_PSIZ: return 1;
    case VARYING_SLOT_CLIP_DIST0: return 2;
    case VARYING_SLOT_CLIP_DIST1: return 3;
    case VARYING_SLOT_COL0: return 4;
    case VARYING_SLOT_COL1: return 5;
    case VARYING_SLOT_BFC0: return 6;
    case VARYING_SLOT_BFC1: return 7;
    case VARYING_SLOT_CLIP_VERTEX: return 8;
    case VARYING_SLOT_FOGC ... VARYING_SLOT_TEX7: return FOG + slot - VARYING_SLOT_FOGC;
    default: return KILN_NO_NUMBER;
    }
}

/* What only the rasteriser takes, and what the hardware gives. */
#define NOT_IN_MEMORY (VARYING_BIT_EDGE | VARYING_BIT_LAYER | VARYING_BIT_VIEWPORT | VARYING_BIT_PRIMITIVE_ID)
#define LEVELS (VARYING_BIT_TESS_LEVEL_OUTER | VARYING_BIT_TESS_LEVEL_INNER)
#define NO_PARAMETER (VARYING_BIT_POS | VARYING_BIT_PSIZ | VARYING_BIT_FACE)
#define BUILT_INS \
    (NO_PARAMETER | LEVELS | VARYING_BIT_CLIP_DIST0 | VARYING_BIT_CLIP_DIST1 | VARYING_BIT_PNTC | \
     (NOT_IN_MEMORY & ~VARYING_BIT_EDGE))

static void find_slots(struct interface *interface, const nir_shader *nir, nir_variable_mode mode)
{
    nir_foreach_variable_with_modes(variable, nir, mode) {
        const struct glsl_type *type = variable->type;
        if (nir_is_arrayed_io(variable, nir->info.stage))
            type = glsl_get_array_element(type);
        unsigned count = variable->data.compact ? DIV_ROUND_UP(variable->data.location_frac + glsl_get_length(type), 4)
                                                : glsl_count_attribute_slots(type, false);
        if (variable->data.location < VARYING_SLOT_PATCH0)
            interface->slots |= BITFIELD64_RANGE(variable->data.location, count);
    }
    interface->located = interface->slots & ~BUILT_INS;
}

static void add_number(struct interface *interface, uint32_t *count, gl_varying_slot slot, uint8_t number)
{
    interface->numbers[(*count)++] = (kiln_varying_number){ location_of(interface, slot), number };
}

static void number_inputs(struct variant *variant)
{
    struct interface *inputs = &variant->inputs;
    uint32_t *count = &variant->target.input_number_count;
    gl_shader_stage stage = variant->nir->info.stage;
    find_slots(inputs, variant->nir, nir_var_shader_in);
    if (stage == MESA_SHADER_FRAGMENT) {
        /* Mesa may have made the primitive's id a system value. */
        u_foreach_bit64(slot, (inputs->slots | VARYING_BIT_PRIMITIVE_ID) & ~NO_PARAMETER)
            add_number(inputs, count, slot, semantic_id(slot));
        return;
    }
    u_foreach_bit64(slot, inputs->slots & ~NOT_IN_MEMORY & ~LEVELS)
        add_number(inputs, count, slot, stage == MESA_SHADER_GEOMETRY ? *count : lds_slot(slot));
}

static void number_parameters(struct variant *variant)
{
    struct interface *outputs = &variant->outputs;
    uint32_t *count = &variant->target.output_number_count;
    uint64_t slots = outputs->slots, unseen = VARYING_BIT_EDGE | VARYING_BIT_CLIP_VERTEX;
    if (variant->target.flags & KILN_PRIMITIVE_ID)
        slots |= VARYING_BIT_PRIMITIVE_ID;
    if (slots & VARYING_BIT_CLIP_VERTEX) {
        /* It becomes eight distances. */
        unseen |= VARYING_BIT_CLIP_DIST0 | VARYING_BIT_CLIP_DIST1;
        slots |= VARYING_BIT_CLIP_DIST0 | VARYING_BIT_CLIP_DIST1;
    }
    if (slots & VARYING_BIT_EDGE) {
        variant->target.flags |= KILN_EDGE_FLAG;
        variant->target.edge_flag = location_of(outputs, VARYING_SLOT_EDGE);
    }
    u_foreach_bit64(slot, slots & ~NO_PARAMETER)
        add_number(outputs, count, slot, unseen & BITFIELD64_BIT(slot) ? KILN_NO_NUMBER : semantic_id(slot));
}

static void number_outputs(struct variant *variant)
{
    struct interface *outputs = &variant->outputs;
    uint32_t *count = &variant->target.output_number_count;
    find_slots(outputs, variant->nir, nir_var_shader_out);
    if (feeds_rasteriser(variant)) {
        number_parameters(variant);
        return;
    }
    u_foreach_bit64(slot, outputs->slots & ~LEVELS) {
        if (variant->target.next_stage == KILN_NEXT_GEOMETRY) {
            uint8_t end = variant->key->kiln.ring_ends[slot];
            add_number(outputs, count, slot, end ? end - 1 : KILN_NO_NUMBER);
            continue;
        }
        uint8_t number = lds_slot(slot);
        add_number(outputs, count, slot, number);
        /* The driver takes a vertex's stride from this. */
        if (number != KILN_NO_NUMBER)
            variant->selector->lds_outputs_written_mask |= BITFIELD64_BIT(number);
    }
}

bool number_varyings(struct variant *variant)
{
    gl_shader_stage stage = variant->nir->info.stage;
    variant->target.input_numbers = variant->inputs.numbers = variant->lists->input_numbers;
    variant->target.output_numbers = variant->outputs.numbers = variant->lists->output_numbers;
    if (stage != MESA_SHADER_COMPUTE && stage != MESA_SHADER_VERTEX)
        number_inputs(variant);
    if (stage != MESA_SHADER_COMPUTE && stage != MESA_SHADER_FRAGMENT)
        number_outputs(variant);
    if (MAX2(util_bitcount64(variant->inputs.located), util_bitcount64(variant->outputs.located)) > KILN_MAX_VARYINGS)
        return refuse(variant, "more than %d varyings", KILN_MAX_VARYINGS);
    return true;
}

/* Tells the stage before a geometry shader where to write, and the driver how large a vertex is. */
void publish_ring_inputs(const struct variant *variant, struct r600_shader *shader)
{
    u_foreach_bit64(slot, variant->inputs.slots & ~NOT_IN_MEMORY) {
        struct r600_shader_io *input = &shader->input[shader->ninput];
        name_of(slot, &input->name, &input->sid);
        input->ring_offset = SLOT_BYTES * shader->ninput++;
    }
    shader->ring_item_sizes[0] = SLOT_BYTES * MAX2(shader->ninput, 1);
}
