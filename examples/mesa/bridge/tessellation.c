/* Tells our stages how the driver has laid out a patch in LDS.
 *
 * Mesa's own stages fetch that from a buffer which has no constant bank. Ours read it among the driver's values.
 */
#include "bridge.h"

/* As Mesa has it: the input vertices, the output vertices, and the patch's own part. */
struct patch {
    uint32_t layout[4];
    uint32_t own_start;
    uint32_t input_vertices, output_vertices;
};

static struct patch lay_out(const struct r600_context *context)
{
    const struct r600_pipe_shader_selector *control = context->tcs_shader;
    uint32_t input_stride = SLOT_BYTES * util_last_bit64(context->vs_shader->lds_outputs_written_mask);
    uint32_t inputs = context->patch_vertices;
    /* With no control shader, the inputs are the outputs. */
    if (!control)
        return (struct patch){ { 0, input_stride, 0, input_stride }, inputs * input_stride, inputs, inputs };
    uint32_t start = inputs * input_stride, stride = SLOT_BYTES * util_last_bit64(control->lds_outputs_written_mask);
    uint32_t outputs = control->info.properties[TGSI_PROPERTY_TCS_VERTICES_OUT];
    return (struct patch){ { start, stride, 0, input_stride }, start + outputs * stride, inputs, outputs };
}

/* Writes one of the driver's values, if the stage is ours and reads it. */
static void supply(struct r600_context *context, const struct r600_pipe_shader_selector *stage, unsigned kind,
                   const uint32_t *words, size_t size)
{
    struct r600_shader_driver_constants_info *values = &context->driver_consts[stage->type];
    size_t offset = stage->current->kiln ? stage->current->kiln->value_offsets[kind] : 0;
    size_t end = ALIGN_POT(offset + size, SLOT_BYTES);
    if (!offset)
        return;
    if (values->alloc_size < end) {
        char *grown = realloc(values->constants, end);
        if (!grown)
            return;
        memset(grown + values->alloc_size, 0, end - values->alloc_size);
        values->constants = (uint32_t *)grown;
        values->alloc_size = end;
        /* Until now the driver has sent the clip planes from elsewhere. */
        values->vs_ucp_dirty = stage->type != PIPE_SHADER_TESS_CTRL;
    }
    memcpy((char *)values->constants + offset, words, size);
    values->texture_const_dirty = true;
}

static void send_constants_again(struct r600_context *context, enum pipe_shader_type stage)
{
    struct r600_constbuf_state *buffers = &context->constbuf_state[stage];
    buffers->dirty_mask = buffers->enabled_mask;
    r600_constant_buffers_dirty(context, buffers);
}

void r600_kiln_setup_tess_constants(struct r600_context *context, const struct pipe_draw_info *draw, unsigned *patches)
{
    /* With tessellation the evaluation shader takes the vertex shader's banks, and the vertex shader moves to others. */
    bool was_tessellating = context->lds_alloc, is_tessellating = context->tes_shader;
    if (was_tessellating != is_tessellating && is_enabled()) {
        send_constants_again(context, PIPE_SHADER_VERTEX);
        if (is_tessellating)
            send_constants_again(context, PIPE_SHADER_TESS_EVAL);
    }
    evergreen_setup_tess_constants(context, draw, patches);
    if (!is_tessellating)
        return;
    struct patch patch = lay_out(context);
    const struct r600_pipe_shader_selector *control = context->tcs_shader ? context->tcs_shader : context->fixed_func_tcs_shader;
    const struct r600_pipe_shader_selector *stages[] = { context->vs_shader, control, context->tes_shader };
    for (unsigned i = 0; i < ARRAY_SIZE(stages); i++) {
        supply(context, stages[i], KILN_DRIVER_PATCH_LAYOUT, patch.layout, sizeof patch.layout);
        supply(context, stages[i], KILN_DRIVER_PATCH_START, &patch.own_start, sizeof patch.own_start);
    }
    supply(context, control, KILN_DRIVER_PATCH_VERTICES, &patch.input_vertices, sizeof patch.input_vertices);
    supply(context, context->tes_shader, KILN_DRIVER_PATCH_VERTICES, &patch.output_vertices, sizeof patch.output_vertices);
    r600_update_driver_const_buffers(context, false);
}
