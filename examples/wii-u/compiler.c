/* Compiles text to GX2's structures on the heap, as CafeGLSL does. Both versions of its calls come here. */
#include "compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform.h"

/* Most shaders fit the first size. A larger one is compiled again, into the size that the report gives. */
enum { DEFAULT_VERSION = 330, FIRST_OUTPUT_SIZE = 4096 };

/* All this is under the lock, and kept off the stack, since a console's threads often have small ones. */
static unsigned users;
static unsigned char *arena;
static size_t arena_size;
static kiln_report report = KILN_INIT(kiln_report);
static kiln_varyings pixel_inputs;
static char message[KILN_MAX_MESSAGE];

void InitGLSLCompiler(void) {
    lock();
    users++;
    unlock();
}

void DestroyGLSLCompiler(void) {
    lock();
    if (users && --users == 0) {
        free(arena);
        arena = NULL;
        arena_size = 0;
    }
    unlock();
}

void FreeVertexShader(GX2VertexShader *shader) { free(shader); }
void FreePixelShader(GX2PixelShader *shader) { free(shader); }

void cafe_log(cafe_job *job, const char *format, ...) {
    if (!job->log || job->log_size <= 0) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->log + job->log_length, (size_t)(job->log_size - job->log_length), format, arguments);
    va_end(arguments);
    job->log_length += (int)strlen(job->log + job->log_length);
}

/* An attempt that is made again would repeat its warnings. */
static void cut_log(cafe_job *job, int length) {
    job->log_length = length;
    cafe_log(job, "%s", "");
}

static void log_warning(void *job, const kiln_diagnostic *diagnostic) {
    if (diagnostic->status == KILN_OK) cafe_log(job, "%s\n", diagnostic->printed);
}

static const char *name_of(const cafe_shader *shader) { return shader->stage == KILN_STAGE_VERTEX ? "vertex" : "pixel"; }

/* Logs why the last call on `shader` failed. */
static bool refuse(cafe_job *job, const cafe_shader *shader) {
    kiln_report_text(&report, message, sizeof message);
    if (report.place_kind != KILN_PLACE_LINE) cafe_log(job, "%s: error: ", name_of(shader));
    cafe_log(job, "%s\n", report.status == KILN_NO_ROOM ? "there is not enough memory" : message);
    return false;
}

/* Whether the last call ran short of an arena that has now grown, to so many `parts` of the size that it asked for. */
static bool has_grown(size_t parts) {
    if (report.status != KILN_NO_ROOM || report.short_buffer == KILN_BUFFER_OUTPUT) return false;
    if (report.try_bytes > SIZE_MAX / parts || arena_size > SIZE_MAX / 2) return false;
    size_t size = (size_t)report.try_bytes * parts;
    if (size < 2 * arena_size) size = 2 * arena_size;
    free(arena);
    arena = malloc(size);
    arena_size = arena ? size : 0;
    return arena != NULL;
}

/* Fills `glsl`, and gives options that point to it. */
static kiln_options options_for(const cafe_job *job, const cafe_shader *shader, kiln_glsl *glsl) {
    *glsl = (kiln_glsl)KILN_INIT(kiln_glsl);
    glsl->stage = shader->stage;
    glsl->name = name_of(shader);
    glsl->default_version = DEFAULT_VERSION;
    glsl->flags = KILN_GLSL_LOOSE_BINDING | KILN_GLSL_SORT_VARYINGS;
    glsl->loose_uniform_block = CAFE_LOOSE_BLOCK;
    glsl->loose_uniform_binding = job->loose_slot;
    kiln_options options = KILN_INIT(kiln_options);
    options.profile = KILN_PROFILE_R600;
    options.glsl = glsl;
    return options;
}

/* Sets `*has_block` if the text declares one, used or not: a program chooses one mode for stages that it compiles apart. */
static bool find_block(cafe_job *job, const cafe_shader *shader, bool *has_block) {
    kiln_glsl glsl;
    kiln_options options = options_for(job, shader, &glsl);
    do {
        size_t half = arena_size / 2;
        kiln_read_glsl(shader->source, strlen(shader->source), arena, half, half ? arena + half : NULL, half, &options, &report);
    } while (has_grown(2));
    if (report.status != KILN_OK) return refuse(job, shader);

    kiln_record record = KILN_INIT(kiln_record);
    kiln_variable variable = KILN_INIT(kiln_variable);
    size_t size = (size_t)report.written;
    for (kiln_value at = 0; kiln_ir_record(arena, size, at, &record) == KILN_OK && record.op != KILN_OP_ENTRY; at = record.next) {
        if (kiln_ir_variable(arena, size, at, &variable) != KILN_OK || variable.flags & KILN_VARIABLE_DEFAULT_BLOCK) continue;
        *has_block |= variable.space == KILN_SPACE_UNIFORM || variable.space == KILN_SPACE_PUSH_CONSTANT;
    }
    return true;
}

static bool find_inputs(const cafe_job *job, const cafe_shader *pixel) {
    kiln_glsl glsl;
    kiln_options options = options_for(job, pixel, &glsl);
    do kiln_glsl_inputs(pixel->source, strlen(pixel->source), arena, arena_size, &options, &pixel_inputs, &report);
    while (has_grown(1));
    return report.status == KILN_OK;
}

/* Compiles one stage alone, so that any other with the same locations can go with it. */
static bool make(cafe_job *job, cafe_shader *shader, bool in_registers, const kiln_varyings *next_inputs) {
    kiln_glsl glsl;
    kiln_options options = options_for(job, shader, &glsl);
    glsl.diagnose = log_warning;
    glsl.user = job;
    glsl.next_inputs = next_inputs;
    kiln_target target = KILN_INIT(kiln_target);
    target.chip = KILN_CHIP_LATTE;
    target.flags = in_registers ? KILN_UNIFORM_REGISTERS : 0;
    kiln_gx2_input input = {shader->source, strlen(shader->source), &options};
    kiln_gx2_shaders made = KILN_INIT(kiln_gx2_shaders);

    int log_start = job->log_length;
    for (size_t size = FIRST_OUTPUT_SIZE;;) {
        void *output = malloc(size);
        cut_log(job, log_start);
        if (kiln_gx2_compile_stages(&input, 1, arena, arena_size, &target, output, output ? size : 0, &made, &report) == KILN_OK) {
            /* A lone shader's structure starts an output that is aligned for it, so `free` takes it. */
            shader->made = made.vertex ? made.vertex : made.pixel;
            return true;
        }
        if (!output) return false;
        free(output);
        if (report.short_buffer == KILN_BUFFER_OUTPUT) size = (size_t)report.try_bytes;
        else if (!has_grown(1)) return false;
    }
}

/* CafeGLSL does not check a pair's varyings, so a pair whose names do not meet is not refused. */
static bool make_linked(cafe_job *job, cafe_shader *vertex, bool in_registers) {
    int log_start = job->log_length;
    if (make(job, vertex, in_registers, &pixel_inputs)) return true;
    if (report.status != KILN_INVALID_INPUT) return false;
    kiln_report_text(&report, message, sizeof message);
    cut_log(job, log_start);
    if (!make(job, vertex, in_registers, NULL)) return false;
    const char *mark = " error: ", *cause = strstr(message, mark);
    cafe_log(job, "vertex: warning: the pair is linked by location, as %s\n", cause ? cause + strlen(mark) : message);
    return true;
}

static void free_all(cafe_job *job) {
    for (int at = 0; at < job->count; at++) {
        free(job->shaders[at].made);
        job->shaders[at].made = NULL;
    }
}

/* Gives the shader that was refused, or NULL. */
static const cafe_shader *make_all(cafe_job *job, bool in_registers) {
    free_all(job);
    cut_log(job, 0);
    cafe_shader *first = &job->shaders[0], *pixel = &job->shaders[1];
    if (job->count == 1) return make(job, first, in_registers, NULL) ? NULL : first;
    if (!find_inputs(job, pixel) || !make(job, pixel, in_registers, NULL)) return pixel;
    return make_linked(job, first, in_registers) ? NULL : first;
}

/* A program binds the loose uniforms by number, so they may not give way to a block. */
static bool check_loose_slot(cafe_job *job, const cafe_shader *shader) {
    for (uint32_t at = 0; at < CAFE_MEMBER(shader, uniformBlockCount); at++) {
        const GX2UniformBlock *block = &CAFE_MEMBER(shader, uniformBlocks)[at];
        if (strcmp(block->name, CAFE_LOOSE_BLOCK)) continue;
        if (block->offset != job->loose_slot) {
            cafe_log(job, "%s: error: a uniform block has binding %u, which the loose uniforms need\n", name_of(shader),
                     (unsigned)job->loose_slot);
            return false;
        }
        if (job->may_use_registers)
            cafe_log(job, "%s: warning: the loose uniforms are in block %u, not in the registers\n", name_of(shader),
                     (unsigned)job->loose_slot);
    }
    return true;
}

/* The GPU's words are little-endian, and the disassembler takes the machine's. */
static void print_code(const cafe_shader *shader) {
    const unsigned char *bytes = CAFE_MEMBER(shader, program);
    size_t count = CAFE_MEMBER(shader, size) / 4;
    uint32_t *words = malloc(count * sizeof *words);
    if (!words) return;
    for (size_t at = 0; at < count; at++, bytes += 4)
        words[at] = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    kiln_disassemble(words, count, NULL, 0, KILN_CHIP_LATTE, &report);
    size_t size = (size_t)report.try_bytes;
    char *text = malloc(size);
    if (text && kiln_disassemble(words, count, text, size, KILN_CHIP_LATTE, NULL) == KILN_OK)
        fprintf(stderr, "%s shader:\n%s", name_of(shader), text);
    free(text);
    free(words);
}

static bool compile(cafe_job *job) {
    const cafe_shader *shader, *end = job->shaders + job->count;
    bool has_block = false;
    for (shader = job->shaders; shader < end; shader++) {
        if (!users || !shader->source) {
            cafe_log(job, "error: %s\n", users ? "the source is NULL" : "InitGLSLCompiler has not been called");
            return false;
        }
        if (job->may_use_registers && !find_block(job, shader, &has_block)) return false;
        if (has_block && !job->may_use_blocks) {
            cafe_log(job, "%s: error: a uniform block cannot be used in register mode\n", name_of(shader));
            return false;
        }
    }
    bool in_registers = job->may_use_registers && !has_block;
    const cafe_shader *refused = make_all(job, in_registers);
    if (refused && in_registers && job->may_use_blocks && report.status == KILN_OVER_LIMIT) refused = make_all(job, false);
    if (refused) return refuse(job, refused);

    for (shader = job->shaders; shader < end; shader++)
        if (!check_loose_slot(job, shader)) return false;
    for (shader = job->shaders; shader < end; shader++) {
        flush_code(CAFE_MEMBER(shader, program), CAFE_MEMBER(shader, size));
        if (job->prints_code) print_code(shader);
    }
    return true;
}

bool cafe_compile(cafe_job *job) {
    cut_log(job, 0);
    lock();
    bool is_made = compile(job);
    unlock();
    if (!is_made) free_all(job);
    return is_made;
}
