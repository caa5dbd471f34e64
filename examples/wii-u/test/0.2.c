#include "test.h"

GX2VertexShader *vertex_shader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags) {
    return GLSL_CompileVertexShader(source, log, log_size, flags);
}

GX2PixelShader *pixel_shader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags) {
    return GLSL_CompilePixelShader(source, log, log_size, flags);
}

static bool is_loose(const GX2UniformVar *entry, uint32_t count, uint32_t bytes) {
    return entry && entry->block == -1 && entry->count == count && entry->offset == bytes;
}

void test_version(void) {
    CHECK(GLSL_Init() && !strcmp(GetGLSLCompilerVersion(), "v0.2.0"));
    GX2VertexShader *vertex = vertex_shader(VERTEX, LOG);
    CHECK(vertex && vertex->uniformBlockCount == 1 && vertex->uniformBlocks[0].offset == 15 && vertex->uniformVarCount == 3);
    CHECK(is_loose(FIND(vertex, uniformVar, "scale"), 0, 0) && is_loose(FIND(vertex, uniformVar, "view"), 0, 16));
    CHECK(is_loose(FIND(vertex, uniformVar, "shifts"), 2, 80) && FIND(vertex, attribVar, "uv")->count == 1);
    GLSL_FreeVertexShader(vertex);

    GX2PixelShader *pixel = pixel_shader(WITH_BLOCK, LOG);
    CHECK(pixel && !*info_log && FIND(pixel, uniformBlock, "Light")->offset == 3);
    CHECK(pixel->uniformVarCount == 1 && is_loose(FIND(pixel, uniformVar, "gain"), 0, 0));
    GLSL_FreePixelShader(pixel);
    CHECK(!pixel_shader("#version 450\nlayout(binding = 15) uniform B { vec4 a; }; uniform vec4 b; out vec4 c;\n"
                        "void main() { c = a + b; }", LOG) && says("binding 15"));
    CHECK(GLSL_Shutdown());
}
