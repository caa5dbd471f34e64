/* The calls that only version 0.3 has in this form. */
#include "compiler.h"

enum { LOOSE_SLOT = 0 };

const char *GetGLSLCompilerVersion(void) { return "v0.3.0"; }

static GX2ShaderMode refuse(char *log, int log_size, const char *why) {
    cafe_log(&(cafe_job){.log = log, .log_size = log_size}, "error: %s\n", why);
    return GLSL_SHADER_MODE_ERROR;
}

static GX2ShaderMode compile(cafe_job *job, bool has_outputs, GLSLCompileMode mode, char *log, int log_size,
                             GLSL_COMPILER_FLAG flags) {
    if (!has_outputs) return refuse(log, log_size, "the pointer for a shader is NULL");
    if ((unsigned)mode > GLSL_COMPILE_BLOCK) return refuse(log, log_size, "the mode is unknown");
    job->may_use_registers = mode != GLSL_COMPILE_BLOCK;
    job->may_use_blocks = mode != GLSL_COMPILE_REGISTER;
    job->prints_code = flags & GLSL_COMPILER_FLAG_PRINT_DISASSEMBLY_TO_STDERR;
    job->loose_slot = LOOSE_SLOT;
    job->log = log;
    job->log_size = log_size;
    return cafe_compile(job) ? CAFE_MEMBER(job->shaders, mode) : GLSL_SHADER_MODE_ERROR;
}

GX2ShaderMode CompileVertexShader(const char *source, GLSLCompileMode mode, GX2VertexShader **shader, char *log,
                                  int log_size, GLSL_COMPILER_FLAG flags) {
    cafe_job job = {.shaders = {{KILN_STAGE_VERTEX, source, NULL}}, .count = 1};
    GX2ShaderMode result = compile(&job, shader, mode, log, log_size, flags);
    if (shader) *shader = job.shaders[0].made;
    return result;
}

GX2ShaderMode CompilePixelShader(const char *source, GLSLCompileMode mode, GX2PixelShader **shader, char *log,
                                 int log_size, GLSL_COMPILER_FLAG flags) {
    cafe_job job = {.shaders = {{KILN_STAGE_FRAGMENT, source, NULL}}, .count = 1};
    GX2ShaderMode result = compile(&job, shader, mode, log, log_size, flags);
    if (shader) *shader = job.shaders[0].made;
    return result;
}

GX2ShaderMode CompileShaderPair(const char *vertex_source, const char *pixel_source, GLSLCompileMode mode,
                                GX2VertexShader **vertex, GX2PixelShader **pixel, char *log, int log_size,
                                GLSL_COMPILER_FLAG flags) {
    cafe_job job = {.shaders = {{KILN_STAGE_VERTEX, vertex_source, NULL}, {KILN_STAGE_FRAGMENT, pixel_source, NULL}}, .count = 2};
    GX2ShaderMode result = compile(&job, vertex && pixel, mode, log, log_size, flags);
    if (vertex) *vertex = job.shaders[0].made;
    if (pixel) *pixel = job.shaders[1].made;
    return result;
}

GX2ShaderMode CompileComputeShader(const char *source, GX2ComputeShader **shader, char *log, int log_size,
                                   GLSL_COMPILER_FLAG flags) {
    (void)source, (void)flags;
    if (shader) *shader = NULL;
    return refuse(log, log_size, "a compute shader for the Wii U is not supported");
}

/* None is ever made. */
void FreeComputeShader(GX2ComputeShader *shader) { (void)shader; }

void FreeShaders(GX2VertexShader *vertex, GX2PixelShader *pixel) {
    FreeVertexShader(vertex);
    FreePixelShader(pixel);
}
