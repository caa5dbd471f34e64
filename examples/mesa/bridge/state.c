/* Fills Mesa's structures from our program, and writes the packets that set its registers.
 *
 * The registers are ours, at our addresses. Those that the driver merges with other state at a draw go into the
 * members that it reads them from. docs/driver-state.md has the rules.
 */
#include "bridge.h"
#include "evergreend.h"
#include "util/u_memory.h"

#define MAX_WRITES 96
#define PACKET_DWORDS 3

/* Before Evergreen, and from it on. */
static const uint32_t PROGRAM_STARTS[][2] = {
    [KILN_HARDWARE_VS] = { 0x28858, R_02885C_SQ_PGM_START_VS },
    [KILN_HARDWARE_PS] = { 0x28840, R_028840_SQ_PGM_START_PS },
    [KILN_HARDWARE_ES] = { 0x28880, R_02888C_SQ_PGM_START_ES },
    [KILN_HARDWARE_GS] = { 0x2886C, R_028874_SQ_PGM_START_GS },
    [KILN_HARDWARE_LS] = { 0, R_0288D0_SQ_PGM_START_LS },
    [KILN_HARDWARE_HS] = { 0, R_0288B8_SQ_PGM_START_HS },
    [KILN_HARDWARE_CS] = { 0, R_0288D0_SQ_PGM_START_LS },
};

static bool is_evergreen(const struct r600_context *context)
{
    return context->b.gfx_level >= EVERGREEN;
}

static uint32_t ring_item_register(const struct r600_context *context)
{
    return is_evergreen(context) ? R_028900_SQ_ESGS_RING_ITEMSIZE : 0x288A8;
}

/* Whether the driver writes a register itself, with other state or once for all shaders. */
static bool is_left_to_driver(const struct r600_context *context, uint32_t address)
{
    switch (address) {
    case R_02880C_DB_SHADER_CONTROL:
    case R_02823C_CB_SHADER_MASK:
    case R_02881C_PA_CL_VS_OUT_CNTL:
    case R_028AD4_VGT_STRMOUT_VTX_STRIDE_0:
    case R_028AE4_VGT_STRMOUT_VTX_STRIDE_1:
    case R_028AF4_VGT_STRMOUT_VTX_STRIDE_2:
    case R_028B04_VGT_STRMOUT_VTX_STRIDE_3:
    case R_028B94_VGT_STRMOUT_CONFIG:
    case R_028B98_VGT_STRMOUT_BUFFER_CONFIG:
    case 0x28AB0: /* VGT_STRMOUT_EN */
    case 0x28B20: /* VGT_STRMOUT_BUFFER_EN */
    case 0x287A0: /* CB_SHADER_CONTROL */
    case R_028380_SQ_VTX_SEMANTIC_0 ... R_0283FC_SQ_VTX_SEMANTIC_31:
        return true;
    case R_028908_SQ_ESTMP_RING_ITEMSIZE ... R_028914_SQ_PSTMP_RING_ITEMSIZE:
    case R_028830_SQ_LSTMP_RING_ITEMSIZE:
    case R_028834_SQ_HSTMP_RING_ITEMSIZE:
    case R_0288F0_SQ_VTX_SEMANTIC_CLEAR:
        return is_evergreen(context);
    case 0x288B0 ... 0x288BC: /* SQ_ESTMP_RING_ITEMSIZE to SQ_PSTMP_RING_ITEMSIZE */
    case 0x288E0:             /* SQ_VTX_SEMANTIC_CLEAR */
        return !is_evergreen(context);
    default:
        return address >= EG_LOOP_CONST_OFFSET || address == ring_item_register(context);
    }
}

/* The code, and what the driver reads of any shader. The state shares the code's block, and is freed with it. */
static bool fill_program(const struct variant *variant, struct r600_pipe_shader *shader, const uint32_t *code,
                         unsigned words, uint32_t resources, unsigned write_count)
{
    const struct r600_screen *screen = variant->context->screen;
    struct r600_bytecode *bytecode = &shader->shader.bc;
    size_t code_bytes = ALIGN_POT(words * sizeof *code, alignof(struct r600_kiln_state));
    r600_bytecode_init(bytecode, screen->b.gfx_level, screen->b.family, screen->has_compressed_msaa_texturing);
    bytecode->bytecode = malloc(code_bytes + sizeof *shader->kiln + write_count * sizeof(kiln_register_write));
    if (!bytecode->bytecode)
        return false;
    memcpy(bytecode->bytecode, code, words * sizeof *code);
    bytecode->ndw = words;
    bytecode->ngpr = G_028860_NUM_GPRS(resources);
    bytecode->nstack = G_028860_STACK_SIZE(resources);
    bytecode->type = shader->shader.processor_type = variant->selector->type;
    shader->kiln = (void *)((char *)bytecode->bytecode + code_bytes);
    *shader->kiln = (struct r600_kiln_state){ .hardware_stage = KILN_HARDWARE_VS };
    return true;
}

/* The bridge calls every distance a clip distance, as NIR has both kinds in one array. */
static void fill_rasteriser(const struct variant *variant, const kiln_registers *registers,
                            struct r600_pipe_shader *shader)
{
    const shader_info *info = &variant->nir->info;
    uint32_t control = registers->pa_cl_vs_out_cntl, written = control & 0xFF;
    uint32_t culling = BITFIELD_RANGE(info->clip_distance_array_size, info->cull_distance_array_size);
    shader->pa_cl_vs_out_cntl = control & ~written;
    shader->shader.clip_dist_write = written & ~culling;
    shader->shader.cull_dist_write = written & culling;
    shader->shader.vs_out_viewport = G_02881C_USE_VTX_VIEWPORT_INDX(control);
    shader->shader.vs_position_window_space = info->stage == MESA_SHADER_VERTEX && info->vs.window_space_position;
    shader->shader.vs_as_gs_a = info->stage == MESA_SHADER_VERTEX && variant->key->kiln.passes_primitive_id;
    shader->enabled_stream_buffers_mask = registers->vgt_strmout_buffer_config;
}

static void fill_fragment(const struct variant *variant, const kiln_registers *registers,
                          struct r600_pipe_shader *shader)
{
    shader->ps_color_export_mask = registers->cb_shader_mask;
    shader->nr_ps_color_outputs = util_bitcount(registers->cb_shader_mask) / 4;
    shader->kiln->db_shader_control = registers->db_shader_control & ~S_02880C_Z_ORDER(3);
    shader->kiln->shaded_slots = variant->shaded_slots;
    /* Mesa's vertex shader takes the id to pass it on with from here. */
    shader->shader.input[0].spi_sid = semantic_id(VARYING_SLOT_PRIMITIVE_ID);
}

static bool fill_bindings(struct variant *variant, const kiln_program *program, struct r600_shader *shader)
{
    struct tgsi_shader_info *info = &variant->selector->info;
    kiln_binding binding = KILN_INIT(kiln_binding);
    bool writes_memory = false;
    for (uint32_t i = 0; kiln_program_binding(program, i, &binding) == KILN_OK; i++) {
        writes_memory |= (binding.flags & KILN_WRITTEN) != 0;
        if (binding.kind != KILN_BINDING_ATOMIC_COUNTERS)
            continue;
        if (shader->nhwatomic_ranges == ARRAY_SIZE(shader->atomics))
            return refuse(variant, "more atomic counters than the driver holds");
        unsigned start = binding.slots.offset / 4, count = binding.bytes / 4;
        shader->atomics[shader->nhwatomic_ranges++] = (struct r600_shader_atomic){
            .start = start, .end = start + count - 1, .buffer_id = binding.binding, .hw_idx = binding.counter
        };
        shader->nhwatomic += count;
    }
    info->writes_memory = writes_memory;
    info->file_count[TGSI_FILE_HW_ATOMIC] = shader->nhwatomic;
    return true;
}

static void fill_driver_values(const kiln_program *program, struct r600_pipe_shader *shader)
{
    kiln_driver_value value = KILN_INIT(kiln_driver_value);
    for (uint32_t i = 0; kiln_program_driver_value(program, i, &value) == KILN_OK; i++) {
        int image = (int)value.resource - R600_IMAGE_REAL_RESOURCE_OFFSET;
        /* This has the driver describe its textures and images. */
        shader->shader.uses_tex_buffers |= value.resource != 0;
        if (value.kind < ARRAY_SIZE(shader->kiln->value_offsets) && (!value.resource || image >= 0))
            shader->kiln->value_offsets[value.kind] = value.offset - MAX2(image, 0) * sizeof(uint32_t);
    }
}

static bool fill_copy_shader(const struct variant *variant, const kiln_program *program,
                             const kiln_registers *registers, struct r600_pipe_shader *geometry)
{
    struct r600_pipe_shader *copy = geometry->gs_copy_shader = CALLOC_STRUCT(r600_pipe_shader);
    if (!copy ||
        !fill_program(variant, copy, program->copy_code, program->copy_code_words, registers->copy_sq_pgm_resources, 0))
        return false;
    fill_rasteriser(variant, registers, copy);
    publish_ring_inputs(variant, &geometry->shader);
    return true;
}

static bool fill(struct variant *variant, const kiln_program *program, struct r600_pipe_shader *shader)
{
    kiln_registers registers = KILN_INIT(kiln_registers);
    kiln_register_write writes[MAX_WRITES];
    size_t count = MAX_WRITES;
    if (kiln_program_writes(program, writes, &count) != KILN_OK ||
        kiln_program_registers(program, &registers) != KILN_OK)
        return refuse(variant, "the registers cannot be listed");
    if (!fill_program(variant, shader, program->code, program->code_words, registers.sq_pgm_resources, count))
        return refuse(variant, "out of memory");

    struct r600_kiln_state *state = shader->kiln;
    state->hardware_stage = program->hardware_stage;
    for (size_t i = 0; i < count; i++)
        if (!is_left_to_driver(variant->context, writes[i].address))
            state->writes[state->write_count++] = writes[i];
    shader->scratch_space_needed = DIV_ROUND_UP(program->scratch_dwords, 4);
    shader->shader.gs_prim_id_input = variant->reads_primitive_id || (variant->target.flags & KILN_STRIP_ADJACENCY);
    shader->shader.vs_as_ls = program->hardware_stage == KILN_HARDWARE_LS;

    if (program->hardware_stage == KILN_HARDWARE_VS)
        fill_rasteriser(variant, &registers, shader);
    else if (program->hardware_stage == KILN_HARDWARE_PS)
        fill_fragment(variant, &registers, shader);
    else if (program->hardware_stage == KILN_HARDWARE_GS && !fill_copy_shader(variant, program, &registers, shader))
        return refuse(variant, "out of memory");
    fill_driver_values(program, shader);
    return fill_bindings(variant, program, &shader->shader);
}

bool fill_shader(struct variant *variant, const kiln_program *program, struct r600_pipe_shader *shader)
{
    if (fill(variant, program, shader))
        return true;
    /* Mesa's compiler must find it as it was. */
    if (shader->gs_copy_shader)
        free(shader->gs_copy_shader->shader.bc.bytecode);
    free(shader->gs_copy_shader);
    free(shader->shader.bc.bytecode);
    *shader = (struct r600_pipe_shader){ .selector = shader->selector };
    return false;
}

/* Adds the rasteriser's state to a parameter's SPI_PS_INPUT_CNTL. */
static uint32_t merge_parameter(const struct r600_pipe_shader *shader, uint32_t control)
{
    unsigned id = G_028644_SEMANTIC(control), coordinate = id - semantic_id(VARYING_SLOT_TEX0);
    if (id == semantic_id(VARYING_SLOT_COL0))
        control |= S_028644_DEFAULT_VAL(3);
    if (coordinate < MAX_TEXTURE_COORD_UNITS && shader->sprite_coord_enable >> coordinate & 1)
        control |= S_028644_PT_SPRITE_TEX(1);
    u_foreach_bit64(slot, shader->flatshade ? shader->kiln->shaded_slots : 0)
        control |= S_028644_FLAT_SHADE(id == semantic_id(slot));
    return control;
}

static void merge_fragment_state(struct r600_context *context, struct r600_pipe_shader *shader)
{
    const uint32_t exports =
        S_02880C_Z_EXPORT_ENABLE(1) | S_02880C_STENCIL_EXPORT_ENABLE(1) | S_02880C_MASK_EXPORT_ENABLE(1);
    shader->sprite_coord_enable = context->rasterizer ? context->rasterizer->sprite_coord_enable : 0;
    shader->flatshade = context->rasterizer && context->rasterizer->flatshade;
    shader->msaa = context->framebuffer.nr_samples > 1 && context->ps_iter_samples > 0;
    shader->db_shader_control = shader->kiln->db_shader_control & ~S_02880C_MASK_EXPORT_ENABLE(!shader->msaa);
    shader->ps_depth_export = (shader->db_shader_control & exports) != 0;
    if (context->hw_shader_stages[R600_HW_STAGE_PS].shader == shader)
        r600_mark_atom_dirty(context, &context->hw_shader_stages[R600_HW_STAGE_PS].atom);
}

/* What Mesa sets with a geometry shader that is not a compiler's to know. */
static void store_ring_state(const struct r600_context *context, struct r600_pipe_shader *shader)
{
    enum { GS_PER_ES = 0x80, ES_PER_GS = 0x100, GS_PER_VS = 2 };
    struct r600_command_buffer *packets = &shader->command_buffer;
    r600_store_context_reg(packets, ring_item_register(context), shader->shader.ring_item_sizes[0] / 4);
    if (is_evergreen(context)) {
        r600_store_context_reg(packets, R_028A54_GS_PER_ES, GS_PER_ES);
        r600_store_context_reg(packets, R_028A58_ES_PER_GS, ES_PER_GS);
        r600_store_context_reg(packets, R_028A5C_GS_PER_VS, GS_PER_VS);
    } else {
        r600_store_context_reg(packets, R_028AB8_VGT_VTX_CNT_EN, 1);
        r600_store_config_reg(packets, 0x88C8, GS_PER_ES);
        r600_store_config_reg(packets, 0x88CC, ES_PER_GS);
        r600_store_config_reg(packets, 0x88E8, GS_PER_VS);
    }
}

static uint32_t viewport_transform(const struct r600_pipe_shader *shader)
{
    const uint32_t scales_and_offsets = 0x3F;
    return shader->shader.vs_position_window_space ? S_028818_VTX_XY_FMT(1) | S_028818_VTX_Z_FMT(1)
                                                   : S_028818_VTX_W0_FMT(1) | scales_and_offsets;
}

bool r600_kiln_update_state(struct pipe_context *pipe, struct r600_pipe_shader *shader)
{
    enum { OWN_WRITES = 6 };
    struct r600_context *context = (struct r600_context *)pipe;
    struct r600_command_buffer *packets = &shader->command_buffer;
    const struct r600_kiln_state *state = shader->kiln;
    if (!state)
        return false;
    if (!packets->buf)
        r600_init_command_buffer(packets, PACKET_DWORDS * (state->write_count + OWN_WRITES));
    packets->num_dw = 0;

    if (state->hardware_stage == KILN_HARDWARE_PS)
        merge_fragment_state(context, shader);
    else if (state->hardware_stage == KILN_HARDWARE_GS)
        store_ring_state(context, shader);
    else if (state->hardware_stage == KILN_HARDWARE_VS)
        r600_store_context_reg(packets, R_028818_PA_CL_VTE_CNTL, viewport_transform(shader));
    for (unsigned i = 0; i < state->write_count; i++) {
        const kiln_register_write *write = &state->writes[i];
        bool is_parameter = write->address - R_028644_SPI_PS_INPUT_CNTL_0 < 4 * KILN_MAX_VARYINGS;
        r600_store_context_reg(packets, write->address,
                               is_parameter ? merge_parameter(shader, write->value) : write->value);
    }
    /* The relocation for the code follows the last packet. */
    r600_store_context_reg(packets, PROGRAM_STARTS[state->hardware_stage][is_evergreen(context)],
                           is_evergreen(context) ? shader->bo->gpu_address >> 8 : 0);
    return true;
}
