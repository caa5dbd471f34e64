/* Turns Mesa's key and stream-out list into a `kiln_target`. The slots of resources are added as they are met. */
#include "bridge.h"

kiln_chip chip_of(const struct r600_context *context)
{
#define CHIP(name) [CHIP_##name] = KILN_CHIP_##name
    static const uint8_t CHIPS[CHIP_LAST] = {
        CHIP(R600),  CHIP(RV610), CHIP(RV630),   CHIP(RV670),   CHIP(RV620),   CHIP(RV635),   CHIP(RS780),
        CHIP(RS880), CHIP(RV770), CHIP(RV730),   CHIP(RV710),   CHIP(RV740),   CHIP(CEDAR),   CHIP(REDWOOD),
        CHIP(PALM),  CHIP(SUMO),  CHIP(JUNIPER), CHIP(CYPRESS), CHIP(HEMLOCK), CHIP(SUMO2),   CHIP(BARTS),
        CHIP(TURKS), CHIP(ARUBA), CHIP(CAICOS),  CHIP(CAYMAN),
    };
#undef CHIP
    return CHIPS[context->b.family];
}

bool feeds_rasteriser(const struct variant *variant)
{
    gl_shader_stage stage = variant->nir->info.stage;
    return (stage == MESA_SHADER_VERTEX || stage == MESA_SHADER_TESS_EVAL || stage == MESA_SHADER_GEOMETRY) &&
           variant->target.next_stage == KILN_NEXT_FRAGMENT;
}

/* Gallium counts a shader's outputs in slots, by their driver_location. */
static int captured_slot(const nir_shader *nir, unsigned register_index)
{
    nir_foreach_shader_out_variable(output, nir) {
        unsigned step = register_index - output->data.driver_location;
        if (step < glsl_count_attribute_slots(output->type, false))
            return output->data.location + step;
    }
    return -1;
}

static void describe_captures(struct variant *variant)
{
    const struct pipe_stream_output_info *list = &variant->selector->so;
    kiln_target *target = &variant->target;
    for (unsigned i = 0; i < list->num_outputs; i++) {
        const struct pipe_stream_output *output = &list->output[i];
        int slot = captured_slot(variant->nir, output->register_index);
        /* The linker has removed an output that is never written. */
        if (slot < 0)
            continue;
        variant->lists->captures[target->capture_count++] = (kiln_capture){
            .location = location_of(&variant->outputs, slot),
            .component = output->start_component,
            .count = output->num_components,
            .stream = output->stream,
            .buffer = output->output_buffer,
            .offset = output->dst_offset,
        };
        target->capture_strides[output->output_buffer] = list->stride[output->output_buffer];
    }
    target->captures = variant->lists->captures;
}

static uint32_t domain_of(enum pipe_prim_type primitive)
{
    return primitive == PIPE_PRIM_LINES ? KILN_DOMAIN_ISOLINES
           : primitive == PIPE_PRIM_QUADS ? KILN_DOMAIN_QUADS
                                          : KILN_DOMAIN_TRIANGLES;
}

static void describe_key(kiln_target *target, gl_shader_stage stage, const union r600_shader_key *key)
{
    switch (stage) {
    case MESA_SHADER_VERTEX:
        /* Fetch shaders are made with no vertex shader in sight, and a direct draw has its base vertex in the index. */
        target->flags = KILN_FIXED_ATTRIBUTES | KILN_NO_VERTEX_OFFSET;
        target->next_stage = key->vs.as_ls   ? KILN_NEXT_TESSELLATION
                             : key->vs.as_es ? KILN_NEXT_GEOMETRY
                                             : KILN_NEXT_FRAGMENT;
        target->first_counter = key->vs.first_atomic_counter;
        break;
    case MESA_SHADER_TESS_CTRL:
        target->domain = domain_of(key->tcs.prim_mode);
        target->first_counter = key->tcs.first_atomic_counter;
        break;
    case MESA_SHADER_TESS_EVAL:
        target->next_stage = key->tes.as_es ? KILN_NEXT_GEOMETRY : KILN_NEXT_FRAGMENT;
        target->first_counter = key->tes.first_atomic_counter;
        break;
    case MESA_SHADER_GEOMETRY:
        target->flags = key->gs.tri_strip_adj_fix ? KILN_STRIP_ADJACENCY : 0;
        target->first_counter = key->gs.first_atomic_counter;
        break;
    case MESA_SHADER_FRAGMENT:
        /* The state tracker has already lowered two-sided colours. Its guess at a key may count a depth as a colour. */
        target->flags = (key->ps.dual_source_blend ? KILN_DUAL_SOURCE : KILN_COLOUR_TARGETS) |
                        (key->ps.alpha_to_one ? KILN_ALPHA_TO_ONE : 0);
        target->colour_targets = key->ps.dual_source_blend ? 0 : MIN2(key->ps.nr_cbufs, PIPE_MAX_COLOR_BUFS);
        target->first_counter = key->ps.first_atomic_counter;
        break;
    default:
        /* Mesa sets up no scratch ring for a dispatch. */
        target->flags = KILN_FORBID_SCRATCH;
    }
    if (key->kiln.passes_primitive_id)
        target->flags |= KILN_PRIMITIVE_ID;
}

bool describe_target(struct variant *variant)
{
    kiln_target *target = &variant->target;
    target->struct_size = sizeof *target;
    target->chip = chip_of(variant->context);
    target->binds = variant->lists->binds;
    describe_key(target, variant->nir->info.stage, variant->key);
    if (!number_varyings(variant))
        return false;
    if (feeds_rasteriser(variant))
        describe_captures(variant);
    return true;
}
