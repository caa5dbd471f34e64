#include "test.h"

static const GX2ShaderMode REGISTERS = GX2_SHADER_MODE_UNIFORM_REGISTER, BLOCKS = GX2_SHADER_MODE_UNIFORM_BLOCK;
static GX2VertexShader *vertex;
static GX2PixelShader *pixel;

GX2VertexShader *vertex_shader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags) {
    GX2VertexShader *shader = (void *)source;
    GX2ShaderMode mode = CompileVertexShader(source, GLSL_COMPILE_BLOCK, &shader, log, log_size, flags);
    CHECK(mode == (shader ? BLOCKS : GLSL_SHADER_MODE_ERROR));
    return shader;
}

GX2PixelShader *pixel_shader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags) {
    GX2PixelShader *shader = (void *)source;
    GX2ShaderMode mode = CompilePixelShader(source, GLSL_COMPILE_BLOCK, &shader, log, log_size, flags);
    CHECK(mode == (shader ? BLOCKS : GLSL_SHADER_MODE_ERROR));
    return shader;
}

/* Whether both shaders have the `wanted` mode, or neither is made. They last until the next pair. */
static bool pair_gives(const char *vertex_source, const char *pixel_source, GLSLCompileMode mode, GX2ShaderMode wanted) {
    FreeShaders(vertex, pixel);
    if (CompileShaderPair(vertex_source, pixel_source, mode, &vertex, &pixel, LOG) != wanted) return false;
    return wanted == GLSL_SHADER_MODE_ERROR ? !vertex && !pixel : vertex->mode == wanted && pixel->mode == wanted;
}

static bool is_at(const GX2UniformVar *entry, int32_t block, uint32_t word) {
    return entry && entry->block == block && entry->offset == word;
}

static void test_modes(void) {
    CHECK(pair_gives(VERTEX, PIXEL, GLSL_COMPILE_AUTO, REGISTERS) && !*info_log && vertex->uniformBlockCount == 0);
    CHECK(is_at(FIND(vertex, uniformVar, "view"), -1, 4) && is_at(FIND(vertex, uniformVar, "shifts"), -1, 20));
    CHECK(pair_gives(VERTEX, PIXEL, GLSL_COMPILE_REGISTER, REGISTERS));
    CHECK(pair_gives(VERTEX, PIXEL, GLSL_COMPILE_BLOCK, BLOCKS) && is_at(FIND(vertex, uniformVar, "view"), 0, 4));
    CHECK(FIND(vertex, uniformBlock, "__cafe_loose_uniforms")->offset == 0);

    CHECK(pair_gives(VERTEX, WITH_BLOCK, GLSL_COMPILE_AUTO, BLOCKS) && says("warning: the loose uniforms are in block 0"));
    CHECK(FIND(pixel, uniformBlock, "Light")->offset == 3 && FIND(pixel, uniformBlock, "__cafe_loose_uniforms")->offset == 0);
    CHECK(pair_gives(VERTEX, WITH_BLOCK, GLSL_COMPILE_REGISTER, GLSL_SHADER_MODE_ERROR) && says("register mode"));
    CHECK(pair_gives(VERTEX, "uniform Idle { vec4 a; }; void main() {}", GLSL_COMPILE_AUTO, BLOCKS));

    const char *fits = "uniform vec4 all[256]; void main() { gl_FragColor = all[255]; }";
    const char *too_many = "uniform float all[257]; void main() { gl_FragColor = vec4(all[256]); }";
    CHECK(pair_gives(VERTEX, fits, GLSL_COMPILE_AUTO, REGISTERS) && pair_gives(VERTEX, too_many, GLSL_COMPILE_AUTO, BLOCKS));
    CHECK(pair_gives(VERTEX, too_many, GLSL_COMPILE_REGISTER, GLSL_SHADER_MODE_ERROR) && says("256 vec4"));

    CHECK(pair_gives(VERTEX, "#version 450\nlayout(binding = 0) uniform B { vec4 a; }; out vec4 c; void main() { c = a; }",
                     GLSL_COMPILE_AUTO, BLOCKS) && FIND(pixel, uniformBlock, "B")->offset == 0);
    CHECK(pair_gives(VERTEX, "#version 450\nlayout(binding = 0) uniform B { vec4 a; }; uniform vec4 b; out vec4 c;\n"
                     "void main() { c = a + b; }", GLSL_COMPILE_AUTO, GLSL_SHADER_MODE_ERROR) && says("binding 0"));
}

static void test_varyings(void) {
    const char *two = "out vec4 a, b; void main() { a = vec4(1); gl_Position = b = vec4(2); }";
    CHECK(pair_gives(two, "in vec4 b; void main() { gl_FragColor = b; }", GLSL_COMPILE_AUTO, REGISTERS) && !*info_log);
    CHECK(output_id(vertex, 0) == input_id(pixel, 0) && output_id(vertex, 1) == 0xFF);
    CHECK(pair_gives(two, "in vec4 other; void main() { gl_FragColor = other; }", GLSL_COMPILE_AUTO, REGISTERS));
    CHECK(says("warning") && says("`other`") && output_id(vertex, 1) == 0x8B);
    CHECK(pair_gives("void main() { nothing; }", PIXEL, GLSL_COMPILE_BLOCK, GLSL_SHADER_MODE_ERROR) && says("vertex:1:15: error"));
    CHECK(pair_gives(VERTEX, "void main() { nothing; }", GLSL_COMPILE_BLOCK, GLSL_SHADER_MODE_ERROR) && says("pixel:1:15: error"));
}

static void test_refusals(void) {
    CHECK(pair_gives(VERTEX, NULL, GLSL_COMPILE_AUTO, GLSL_SHADER_MODE_ERROR));
    CHECK(pair_gives(VERTEX, PIXEL, (GLSLCompileMode)3, GLSL_SHADER_MODE_ERROR) && says("mode"));
    CHECK(CompileVertexShader(VERTEX, GLSL_COMPILE_AUTO, NULL, LOG) == GLSL_SHADER_MODE_ERROR && says("NULL"));
    GX2ComputeShader *compute = (void *)info_log;
    CHECK(CompileComputeShader("void main() {}", &compute, LOG) == GLSL_SHADER_MODE_ERROR && !compute && says("compute"));
    FreeComputeShader(compute);
}

void test_version(void) {
    CHECK(!strcmp(GetGLSLCompilerVersion(), "v0.3.0"));
    test_modes();
    test_varyings();
    test_refusals();
}
