/* A shader's header, its control flow and its phis. */
#include "translator.h"

static const uint8_t STAGES[] = {
    [MESA_SHADER_VERTEX] = KILN_STAGE_VERTEX,
    [MESA_SHADER_TESS_CTRL] = KILN_STAGE_TESSELLATION_CONTROL,
    [MESA_SHADER_TESS_EVAL] = KILN_STAGE_TESSELLATION_EVALUATION,
    [MESA_SHADER_GEOMETRY] = KILN_STAGE_GEOMETRY,
    [MESA_SHADER_FRAGMENT] = KILN_STAGE_FRAGMENT,
    [MESA_SHADER_COMPUTE] = KILN_STAGE_COMPUTE,
};

/* The state tracker has already moved FragCoord to the chip's origin and centre. */
static uint32_t fragment_modes(const nir_shader *nir)
{
    uint32_t modes = nir->info.fs.early_fragment_tests ? KILN_MODE_EARLY_FRAGMENT_TESTS : 0;
    if (nir->info.fs.depth_layout == FRAG_DEPTH_LAYOUT_GREATER)
        modes |= KILN_MODE_DEPTH_GREATER;
    if (nir->info.fs.depth_layout == FRAG_DEPTH_LAYOUT_LESS)
        modes |= KILN_MODE_DEPTH_LESS;
    if (nir->info.outputs_written & BITFIELD64_BIT(FRAG_RESULT_COLOR))
        modes |= KILN_MODE_COLOUR_TO_ALL_TARGETS;
    return modes;
}

static uint32_t geometry_modes(const shader_info *info)
{
    static const uint32_t BY_VERTICES[] = {
        [1] = KILN_MODE_INPUT_POINTS,          [2] = KILN_MODE_INPUT_LINES, [3] = KILN_MODE_TRIANGLES,
        [4] = KILN_MODE_INPUT_LINES_ADJACENCY, [6] = KILN_MODE_INPUT_TRIANGLES_ADJACENCY, [7] = 0,
    };
    return BY_VERTICES[info->gs.vertices_in] |
           (info->gs.output_primitive == SHADER_PRIM_POINTS       ? KILN_MODE_OUTPUT_POINTS
            : info->gs.output_primitive == SHADER_PRIM_LINE_STRIP ? KILN_MODE_OUTPUT_LINE_STRIP
                                                                  : KILN_MODE_OUTPUT_TRIANGLE_STRIP);
}

kiln_header header_of(const nir_shader *nir)
{
    const shader_info *info = &nir->info;
    kiln_header header = KILN_INIT(kiln_header);
    header.stage = STAGES[info->stage];
    switch (info->stage) {
    case MESA_SHADER_TESS_CTRL:
        header.output_vertices = info->tess.tcs_vertices_out;
        break;
    case MESA_SHADER_TESS_EVAL:
        /* The driver sets up the tessellator, so only the domain matters to the code. */
        header.modes = info->tess._primitive_mode == TESS_PRIMITIVE_ISOLINES ? KILN_MODE_ISOLINES
                       : info->tess._primitive_mode == TESS_PRIMITIVE_QUADS  ? KILN_MODE_QUADS
                                                                             : KILN_MODE_TRIANGLES;
        break;
    case MESA_SHADER_GEOMETRY:
        header.modes = geometry_modes(info);
        header.output_vertices = info->gs.vertices_out;
        header.invocations = info->gs.invocations;
        break;
    case MESA_SHADER_FRAGMENT:
        header.modes = fragment_modes(nir);
        break;
    case MESA_SHADER_COMPUTE:
        memcpy(header.workgroup_size, info->workgroup_size, sizeof header.workgroup_size);
        break;
    default:
        break;
    }
    return header;
}

static void barrier(struct translator *t, uint32_t flags)
{
    kiln_build_op(t->builder, KILN_OP_BARRIER, KILN_TYPE_VOID, 0, flags, NULL, 0);
}

static bool translate_effect(struct translator *t, const nir_intrinsic_instr *intrinsic)
{
    const uint32_t of_group = t->stage == MESA_SHADER_COMPUTE ? KILN_BARRIER_SHARED : 0;
    switch (intrinsic->intrinsic) {
    case nir_intrinsic_discard:
        OP(t, DISCARD, KILN_TYPE_VOID, kiln_build_constant(t->builder, BOOL, true));
        return true;
    case nir_intrinsic_discard_if:
        OP(t, DISCARD, KILN_TYPE_VOID, get(t, intrinsic->src[0], 0, BOOL));
        return true;
    case nir_intrinsic_emit_vertex:
        kiln_build_op(t->builder, KILN_OP_EMIT_VERTEX, KILN_TYPE_VOID, 0, nir_intrinsic_stream_id(intrinsic), NULL, 0);
        return true;
    case nir_intrinsic_end_primitive:
        kiln_build_op(t->builder, KILN_OP_END_PRIMITIVE, KILN_TYPE_VOID, 0, nir_intrinsic_stream_id(intrinsic), NULL,
                      0);
        return true;
    case nir_intrinsic_control_barrier:
        barrier(t, KILN_BARRIER_CONTROL | (of_group ? of_group : KILN_BARRIER_OUTPUT));
        return true;
    case nir_intrinsic_memory_barrier_tcs_patch:
        barrier(t, KILN_BARRIER_OUTPUT);
        return true;
    case nir_intrinsic_memory_barrier_shared:
        barrier(t, KILN_BARRIER_SHARED);
        return true;
    case nir_intrinsic_memory_barrier_buffer:
    case nir_intrinsic_memory_barrier_atomic_counter:
        barrier(t, KILN_BARRIER_BUFFER | KILN_BARRIER_DEVICE);
        return true;
    case nir_intrinsic_memory_barrier_image:
        barrier(t, KILN_BARRIER_IMAGE | KILN_BARRIER_DEVICE);
        return true;
    case nir_intrinsic_memory_barrier:
        barrier(t, of_group | KILN_BARRIER_BUFFER | KILN_BARRIER_IMAGE | KILN_BARRIER_DEVICE);
        return true;
    case nir_intrinsic_group_memory_barrier:
        barrier(t, of_group | KILN_BARRIER_BUFFER | KILN_BARRIER_IMAGE);
        return true;
    default:
        return false;
    }
}

static void translate_intrinsic(struct translator *t, const nir_intrinsic_instr *intrinsic)
{
    if (!(translate_memory(t, intrinsic) || translate_variable_access(t, intrinsic) || translate_effect(t, intrinsic) ||
          translate_system_value(t, intrinsic) || translate_image(t, intrinsic)))
        refuse(t->variant, "the intrinsic %s", nir_intrinsic_infos[intrinsic->intrinsic].name);
}

#define foreach_phi(phi, block) \
    for (nir_phi_instr *phi = as_phi(nir_block_first_instr(block)); phi; phi = as_phi(nir_instr_next(&phi->instr)))

static nir_phi_instr *as_phi(nir_instr *instruction)
{
    return instruction && instruction->type == nir_instr_type_phi ? nir_instr_as_phi(instruction) : NULL;
}

static bool fits(struct translator *t, const nir_ssa_def *def)
{
    return def->num_components <= MAX_COMPONENTS ||
           refuse(t->variant, "a vector of %u components", def->num_components);
}

/* Each component of a phi is a local, which its predecessors write. */
static void declare_phis(struct translator *t, nir_block *block)
{
    foreach_phi(phi, block) {
        const nir_ssa_def *def = &phi->dest.ssa;
        uint8_t type = likely_type(def);
        for (unsigned i = 0; i < def->num_components && fits(t, def); i++)
            t->values[def->index][i] = (struct scalar){ .local = kiln_build_local(t->builder, type), .type = type };
    }
}

/* Only a block with one successor can lead to phis. */
static void write_phis(struct translator *t, nir_block *block)
{
    foreach_phi(phi, block->successors[0]) {
        nir_src source = nir_phi_get_src_from_block(phi, block)->src;
        for (unsigned i = 0; i < phi->dest.ssa.num_components; i++) {
            struct scalar carried = t->values[phi->dest.ssa.index][i];
            kiln_build_write(t->builder, carried.local, get(t, source, i, carried.type));
        }
    }
}

static void translate_instruction(struct translator *t, nir_instr *instruction)
{
    const nir_ssa_def *def = nir_instr_ssa_def(instruction);
    if (def && !fits(t, def))
        return;
    switch (instruction->type) {
    case nir_instr_type_alu:
        translate_alu(t, nir_instr_as_alu(instruction));
        break;
    case nir_instr_type_load_const:
        for (unsigned i = 0; i < def->num_components; i++)
            t->values[def->index][i] = (struct scalar){
                .bits = nir_const_value_as_uint(nir_instr_as_load_const(instruction)->value[i], def->bit_size)
            };
        break;
    case nir_instr_type_ssa_undef:
        memset(t->values[def->index], 0, sizeof t->values[0]);
        break;
    case nir_instr_type_intrinsic:
        translate_intrinsic(t, nir_instr_as_intrinsic(instruction));
        break;
    case nir_instr_type_tex:
        translate_texture(t, nir_instr_as_tex(instruction));
        break;
    case nir_instr_type_phi:
        for (unsigned i = 0; i < def->num_components; i++)
            t->values[def->index][i].value = kiln_build_read(t->builder, t->values[def->index][i].local);
        break;
    case nir_instr_type_deref: /* It is followed where it is used. */
    case nir_instr_type_jump:
        break;
    default:
        refuse(t->variant, "a call, or a parallel copy");
    }
}

static bool has_refused(const struct translator *t)
{
    return t->variant->reason[0];
}

static void translate_block(struct translator *t, nir_block *block)
{
    nir_foreach_instr(instruction, block) {
        translate_instruction(t, instruction);
        if (has_refused(t))
            return;
    }
    /* The phis that come next are those of a loop's header, if it is about to begin. */
    nir_cf_node *next = nir_cf_node_next(&block->cf_node);
    if (next) {
        declare_phis(t, nir_cf_node_cf_tree_next(next));
        if (next->type == nir_cf_node_loop)
            declare_phis(t, nir_loop_first_block(nir_cf_node_as_loop(next)));
    }
    if (!block->successors[1] && !has_refused(t))
        write_phis(t, block);
    if (!nir_block_ends_in_jump(block))
        return;
    nir_jump_type jump = nir_instr_as_jump(nir_block_last_instr(block))->type;
    kiln_build_flow(t->builder,
                    jump == nir_jump_break      ? KILN_FLOW_BREAK
                    : jump == nir_jump_continue ? KILN_FLOW_CONTINUE
                                                : KILN_FLOW_RETURN,
                    0);
}

static void translate_list(struct translator *t, struct exec_list *list)
{
    foreach_list_typed(nir_cf_node, node, node, list) {
        if (has_refused(t))
            return;
        if (node->type == nir_cf_node_block) {
            translate_block(t, nir_cf_node_as_block(node));
        } else if (node->type == nir_cf_node_if) {
            nir_if *branch = nir_cf_node_as_if(node);
            kiln_build_flow(t->builder, KILN_FLOW_IF, get(t, branch->condition, 0, BOOL));
            translate_list(t, &branch->then_list);
            kiln_build_flow(t->builder, KILN_FLOW_ELSE, 0);
            translate_list(t, &branch->else_list);
            kiln_build_flow(t->builder, KILN_FLOW_END_IF, 0);
        } else {
            kiln_build_flow(t->builder, KILN_FLOW_LOOP, 0);
            translate_list(t, &nir_cf_node_as_loop(node)->body);
            kiln_build_flow(t->builder, KILN_FLOW_END_LOOP, 0);
        }
    }
}

static unsigned index_variables(nir_shader *nir, nir_function_impl *main)
{
    unsigned count = 0;
    nir_foreach_variable_in_shader(variable, nir)
        variable->index = count++;
    nir_foreach_function_temp_variable(variable, main)
        variable->index = count++;
    return count;
}

/* Returns false, with the variant's reason, for what the bridge lacks. The builder keeps its own failures. */
bool translate(struct variant *variant, kiln_builder *builder)
{
    nir_function_impl *main = nir_shader_get_entrypoint(variant->nir);
    uint64_t keys[MAX_BINDS];
    kiln_value resources[MAX_BINDS];
    struct translator translator = { .variant = variant,
                                     .builder = builder,
                                     .stage = variant->nir->info.stage,
                                     .resource_keys = keys,
                                     .resources = resources },
                      *t = &translator;
    t->values = malloc(main->ssa_alloc * sizeof *t->values + 1);
    t->variables = calloc(index_variables(variant->nir, main) + 1, sizeof *t->variables);
    variant->target.bind_count = 0;
    if (!t->values || !t->variables) {
        refuse(variant, "out of memory");
    } else if (!exec_list_is_empty(&main->registers)) {
        refuse(variant, "NIR that is not in SSA form");
    } else {
        declare_counters(t);
        declare_fixed_interface(t);
        translate_list(t, &main->body);
    }
    free(t->values);
    free(t->variables);
    /* Once the builder has failed its values are 0, so a refusal after that means nothing. */
    if (has_refused(t) && kiln_build_status(builder, NULL) != KILN_OK)
        variant->reason[0] = '\0';
    return !has_refused(t);
}
