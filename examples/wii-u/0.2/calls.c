/* The calls that only version 0.2 has in this form, and its tables, which are not as GX2 has them. */
#include <string.h>

#include "compiler.h"

enum { LOOSE_SLOT = 15, WORD_BYTES = 4 };

const char *GetGLSLCompilerVersion(void) { return "v0.2.0"; }

/* Whether `entry` is the first element of the array `whole`. Its others follow it. */
static bool starts_array(const GX2UniformVar *entry, const GX2UniformVar *whole) {
    size_t length = strlen(whole->name);
    return !strncmp(entry->name, whole->name, length) && !strcmp(entry->name + length, "[0]");
}

/* Programs expect only the loose uniforms: each once, in no block, at an offset in bytes, with a count of 0 unless it is
 * an array. */
static void list_loose_uniforms(const cafe_shader *shader) {
    GX2UniformVar *entries = CAFE_MEMBER(shader, uniformVars);
    uint32_t count = CAFE_MEMBER(shader, uniformVarCount), kept = 0;
    for (uint32_t at = 0; at < count; at++) {
        GX2UniformVar entry = entries[at];
        if (strcmp(CAFE_MEMBER(shader, uniformBlocks)[entry.block].name, CAFE_LOOSE_BLOCK)) continue;
        if (at + 1 == count || !starts_array(&entries[at + 1], &entry)) entry.count = 0;
        at += entry.count;
        entry.offset *= WORD_BYTES;
        entry.block = -1;
        entries[kept++] = entry;
    }
    CAFE_MEMBER(shader, uniformVarCount) = kept;
    for (uint32_t at = 0; at < CAFE_MEMBER(shader, initialValueCount); at++)
        CAFE_MEMBER(shader, initialValues)[at].offset *= WORD_BYTES;
}

static void *compile(uint32_t stage, const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags) {
    cafe_job job = {
        .shaders = {{stage, source, NULL}},
        .count = 1,
        .may_use_blocks = true,
        .prints_code = flags & GLSL_COMPILER_FLAG_PRINT_DISASSEMBLY_TO_STDERR,
        .loose_slot = LOOSE_SLOT,
        .log = log,
        .log_size = log_size,
    };
    if (cafe_compile(&job)) list_loose_uniforms(job.shaders);
    return job.shaders[0].made;
}

GX2VertexShader *CompileVertexShader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags) {
    GX2VertexShader *shader = compile(KILN_STAGE_VERTEX, source, log, log_size, flags);
    /* Unlike a uniform, an attribute that is no array has a count of 1. */
    for (uint32_t at = 0; shader && at < shader->attribVarCount; at++)
        if (shader->attribVars[at].count == 0) shader->attribVars[at].count = 1;
    return shader;
}

GX2PixelShader *CompilePixelShader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags) {
    return compile(KILN_STAGE_FRAGMENT, source, log, log_size, flags);
}
