/* Tries our compiler on each variant of a shader, and falls back to Mesa's. */
#include <stdarg.h>
#include <stdio.h>

#include "bridge.h"
#include "sfn/sfn_nir.h"
#include "util/os_time.h"
#include "util/u_debug.h"

DEBUG_GET_ONCE_OPTION(compiler, "KILN_COMPILER", "kiln")
DEBUG_GET_ONCE_OPTION(left_to_mesa, "KILN_FALL_BACK", "")
DEBUG_GET_ONCE_BOOL_OPTION(log, "KILN_LOG", false)
DEBUG_GET_ONCE_BOOL_OPTION(dump, "KILN_DUMP", false)
DEBUG_GET_ONCE_BOOL_OPTION(time, "KILN_TIME", false)
DEBUG_GET_ONCE_BOOL_OPTION(validate, "KILN_VALIDATE", false)

static const char *const STAGE_NAMES[] = {
    [MESA_SHADER_VERTEX] = "vertex",     [MESA_SHADER_TESS_CTRL] = "control", [MESA_SHADER_TESS_EVAL] = "evaluation",
    [MESA_SHADER_GEOMETRY] = "geometry", [MESA_SHADER_FRAGMENT] = "fragment", [MESA_SHADER_COMPUTE] = "compute",
};

bool refuse(struct variant *variant, const char *format, ...)
{
    if (!variant->reason[0]) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(variant->reason, sizeof variant->reason, format, arguments);
        va_end(arguments);
    }
    return false;
}

void log_outcome(const char *stage, const char *reason)
{
    if (debug_get_option_log() && reason[0])
        fprintf(stderr, "kiln: fell back %s: %s\n", stage, reason);
    else if (debug_get_option_log())
        fprintf(stderr, "kiln: compiled %s\n", stage);
}

bool is_enabled(void)
{
    return strcmp(debug_get_option_compiler(), "mesa") != 0;
}

/* Whether we are to try a shader of this stage. */
bool is_ours(const char *stage)
{
    bool is_left = strstr(debug_get_option_left_to_mesa(), stage);
    if (is_enabled() && is_left)
        log_outcome(stage, "KILN_FALL_BACK names it");
    return is_enabled() && !is_left;
}

static void dump(const kiln_program *program)
{
    enum { ROOM = 16 << 20 };
    char *text = malloc(2 * ROOM);
    if (text && kiln_print_ir(program->ir, program->ir_size, text, ROOM, text + ROOM, ROOM, NULL) == KILN_OK)
        fputs(text, stderr);
    if (text && kiln_disassemble(program->code, program->code_words, text, ROOM, program->chip, NULL) == KILN_OK)
        fputs(text, stderr);
    free(text);
}

/* With no control shader, Mesa makes one that has no vertices and only sets the levels. */
static bool is_default_control(const nir_shader *nir)
{
    return nir->info.stage == MESA_SHADER_TESS_CTRL && nir->info.tess.tcs_vertices_out == 0;
}

/* A quarter of `memory` is for the IR, a quarter is the builder's scratch, and the rest is the compiler's. */
static kiln_status compile_in(struct variant *variant, char *memory, size_t size, kiln_program *program,
                              kiln_report *report)
{
    if (is_default_control(variant->nir))
        return kiln_default_control_shader(memory, size, &variant->target, program, report);

    size_t quarter = size / 4;
    kiln_header header = header_of(variant->nir);
    kiln_builder *builder;
    kiln_status status = kiln_build_begin(memory, quarter, memory + quarter, quarter, &header, &builder, NULL);
    if (status != KILN_OK)
        return status;
    kiln_build_profile(builder, KILN_PROFILE_R600);
    if (!translate(variant, builder))
        return KILN_UNSUPPORTED;
    kiln_options options = KILN_INIT(kiln_options);
    options.flags = debug_get_option_validate() ? KILN_VALIDATE : 0;
    return kiln_build_compile(builder, memory + 2 * quarter, 2 * quarter, &options, &variant->target, program, report);
}

static bool compile(struct variant *variant, struct r600_pipe_shader *shader)
{
    /* About what a value takes in SPIR-V, which the estimate is for. */
    enum { BYTES_PER_VALUE = 32 };
    size_t size = kiln_memory_estimate(BYTES_PER_VALUE * nir_shader_get_entrypoint(variant->nir)->ssa_alloc);
    if (!describe_target(variant))
        return false;
    for (;;) {
        char *memory = malloc(size);
        if (!memory)
            return refuse(variant, "out of memory");
        kiln_program program = KILN_INIT(kiln_program);
        kiln_report report = KILN_INIT(kiln_report);
        kiln_status status = compile_in(variant, memory, size, &program, &report);
        if (status == KILN_OK && debug_get_option_dump())
            dump(&program);
        bool is_done = status == KILN_OK && fill_shader(variant, &program, shader);
        free(memory);
        if (is_done || variant->reason[0])
            return is_done;
        if (status != KILN_NO_ROOM) {
            kiln_report_text(&report, variant->reason, sizeof variant->reason);
            return refuse(variant, "status %d", status);
        }
        size = 2 * MAX2(size, report.try_bytes);
    }
}

static int compile_with_mesa(struct r600_context *context, struct r600_pipe_shader *shader, union r600_shader_key *key)
{
    int error = r600_shader_from_nir(context, shader, key);
    return error ? error : r600_bytecode_build(&shader->shader.bc);
}

/* Mesa's compiler lowers the selector's NIR in place, and renumbers its stream-out. We need both as they were for the
 * next variant. */
static int fall_back(struct r600_context *context, struct r600_pipe_shader *shader, union r600_shader_key *key)
{
    struct r600_pipe_shader_selector *selector = shader->selector;
    struct pipe_stream_output_info captures = selector->so;
    nir_shader *original = selector->nir;
    selector->nir = nir_shader_clone(NULL, original);
    int error = compile_with_mesa(context, shader, key);
    ralloc_free(selector->nir);
    selector->nir = original;
    selector->so = captures;
    return error;
}

static int compile_or_fall_back(struct r600_context *context, struct r600_pipe_shader *shader,
                                union r600_shader_key *key, const char *stage)
{
    struct lists lists;
    struct variant variant = {
        .context = context, .selector = shader->selector, .key = key, .nir = shader->selector->nir, .lists = &lists
    };
    if (!is_ours(stage))
        return fall_back(context, shader, key);
    if (debug_get_option_dump())
        nir_print_shader(variant.nir, stderr);
    bool is_compiled = compile(&variant, shader);
    log_outcome(stage, variant.reason);
    return is_compiled ? 0 : fall_back(context, shader, key);
}

int r600_kiln_shader_from_nir(struct r600_context *context, struct r600_pipe_shader *shader, union r600_shader_key *key)
{
    const char *stage = STAGE_NAMES[shader->selector->nir->info.stage];
    int64_t start = debug_get_option_time() ? os_time_get_nano() : 0;
    int error =
        is_enabled() ? compile_or_fall_back(context, shader, key, stage) : compile_with_mesa(context, shader, key);
    if (start)
        fprintf(stderr, "kiln: timed %s %" PRIi64 "\n", stage, os_time_get_nano() - start);
    return error;
}

void r600_kiln_extend_key(const struct r600_context *context, const struct r600_pipe_shader_selector *selector,
                          union r600_shader_key *key)
{
    const struct r600_pipe_shader_selector *last = context->tes_shader ? context->tes_shader : context->vs_shader;
    if (selector != last || !is_enabled())
        return;
    if (!context->gs_shader) {
        key->kiln.passes_primitive_id = context->ps_shader->current->shader.gs_prim_id_input;
        return;
    }
    /* A stage writes the ring as the geometry shader that is bound reads it. */
    const struct r600_shader *reader = &context->gs_shader->current->shader;
    for (unsigned i = 0; i < reader->ninput; i++) {
        gl_varying_slot slot = slot_of_ring_input(&reader->input[i]);
        key->kiln.ring_ends[slot] = reader->input[i].ring_offset / SLOT_BYTES + 1;
    }
}
