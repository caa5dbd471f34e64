/* Supplies the driver's values that our code reads and Mesa's driver lacks: how a patch lies in LDS, which Mesa's own
 * stages fetch from a buffer that has no constant bank; and the cubes of an image, which it has in another place. */
#include "bridge.h"
#include "evergreen_compute_internal.h"

#define CUBE_FACES 6

/* Writes among a stage's values, `step` bytes after the one of this kind, if the stage is ours and reads that. */
static void supply(struct r600_context *context, const struct r600_pipe_shader_selector *stage, unsigned kind,
                   size_t step, const uint32_t *words, size_t size)
{
    struct r600_shader_driver_constants_info *values = &context->driver_consts[stage->type];
    size_t first = stage->current->kiln ? stage->current->kiln->value_offsets[kind] : 0;
    size_t end = ALIGN_POT(first + step + size, SLOT_BYTES);
    if (!first)
        return;
    if (values->alloc_size < end) {
        char *grown = realloc(values->constants, end);
        if (!grown)
            return;
        memset(grown + values->alloc_size, 0, end - values->alloc_size);
        values->constants = (uint32_t *)grown;
        values->alloc_size = end;
        /* Until now the driver may have sent the clip planes from elsewhere. */
        values->vs_ucp_dirty |= stage->type == PIPE_SHADER_VERTEX || stage->type == PIPE_SHADER_TESS_EVAL;
    }
    memcpy((char *)values->constants + first + step, words, size);
    values->texture_const_dirty = true;
}

void r600_kiln_setup_buffer_constants(struct r600_context *context, int stage)
{
    eg_setup_buffer_constants(context, stage);
    if (stage != PIPE_SHADER_FRAGMENT && stage != PIPE_SHADER_COMPUTE)
        return;
    bool is_compute = stage == PIPE_SHADER_COMPUTE;
    const struct r600_image_state *images = is_compute ? &context->compute_images : &context->fragment_images;
    const struct r600_pipe_shader_selector *selector =
        is_compute ? context->cs_shader_state.shader->sel : context->ps_shader;
    u_foreach_bit(unit, images->enabled_mask) {
        uint32_t cubes = images->views[unit].base.resource->array_size / CUBE_FACES;
        supply(context, selector, KILN_DRIVER_CUBES, unit * sizeof cubes, &cubes, sizeof cubes);
    }
}

/* As Mesa has it, in bytes: the input vertices, the output vertices, and the patch's own part. */
struct patch {
    uint32_t layout[4];
    uint32_t own_start, end;
    uint32_t input_vertices, output_vertices;
};

static struct patch lay_out(const struct r600_context *context)
{
    enum { LEVEL_SLOTS = 2 };
    const struct r600_pipe_shader_selector *control = context->tcs_shader;
    uint32_t inputs = context->patch_vertices;
    uint32_t input_stride = SLOT_BYTES * util_last_bit64(context->vs_shader->lds_outputs_written_mask);
    /* With no control shader, the inputs are the outputs. */
    uint32_t start = control ? inputs * input_stride : 0;
    uint32_t stride = control ? SLOT_BYTES * util_last_bit64(control->lds_outputs_written_mask) : input_stride;
    uint32_t outputs = control ? control->info.properties[TGSI_PROPERTY_TCS_VERTICES_OUT] : inputs;
    uint32_t own_start = start + outputs * stride;
    uint32_t own_slots = MAX2(control ? util_last_bit64(control->lds_patch_outputs_written_mask) : 0, LEVEL_SLOTS);
    return (struct patch){
        { start, stride, 0, input_stride }, own_start, own_start + SLOT_BYTES * own_slots, inputs, outputs
    };
}

static void supply_patch(struct r600_context *context)
{
    enum { ONE_WAVE = 1 << 14 };
    const struct patch patch = lay_out(context);
    const struct r600_pipe_shader_selector *stages[] = {
        context->vs_shader, context->tcs_shader ? context->tcs_shader : context->fixed_func_tcs_shader,
        context->tes_shader
    };
    for (unsigned i = 0; i < ARRAY_SIZE(stages); i++) {
        const uint32_t *vertices = stages[i] == context->tes_shader ? &patch.output_vertices : &patch.input_vertices;
        supply(context, stages[i], KILN_DRIVER_PATCH_LAYOUT, 0, patch.layout, sizeof patch.layout);
        supply(context, stages[i], KILN_DRIVER_PATCH_START, 0, &patch.own_start, sizeof patch.own_start);
        supply(context, stages[i], KILN_DRIVER_PATCH_VERTICES, 0, vertices, sizeof *vertices);
    }
    r600_update_driver_const_buffers(context, false);
    /* SQ_LDS_ALLOC counts dwords. Mesa's count of bytes overflows it for a large patch. */
    context->lds_alloc = patch.end / 4 | ONE_WAVE;
}

static void send_constants_again(struct r600_context *context, enum pipe_shader_type stage)
{
    struct r600_constbuf_state *buffers = &context->constbuf_state[stage];
    buffers->dirty_mask = buffers->enabled_mask;
    r600_constant_buffers_dirty(context, buffers);
}

void r600_kiln_setup_tess_constants(struct r600_context *context, const struct pipe_draw_info *draw, unsigned *patches)
{
    bool was_tessellating = context->lds_alloc, is_tessellating = context->tes_shader;
    evergreen_setup_tess_constants(context, draw, patches);
    if (!is_enabled())
        return;
    if (is_tessellating)
        supply_patch(context);
    /* With tessellation the evaluation shader takes the vertex shader's banks, and that moves to others. */
    if (is_tessellating != was_tessellating)
        send_constants_again(context, PIPE_SHADER_VERTEX);
    if (is_tessellating && !was_tessellating)
        send_constants_again(context, PIPE_SHADER_TESS_EVAL);
}
