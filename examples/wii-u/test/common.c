#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "test.h"

#ifdef __powerpc__
enum { IS_POWERPC = 1 };
#else
enum { IS_POWERPC = 0 };
#endif

char info_log[1024];

const char VERTEX[] =
    "layout(location = 2) in vec3 position; in vec2 uv; uniform float scale = 2.5; uniform mat4 view; uniform vec4 idle;\n"
    "uniform vec2 shifts[2]; out vec4 tint; out vec2 at;\n"
    "void main() { gl_Position = view * vec4(position * scale, 1); at = uv + shifts[1]; tint = vec4(uv, uv); }";
const char PIXEL[] = "#version 450\n"
                     "in vec2 at; in vec4 tint; out vec4 colour;\n"
                     "uniform sampler2D first; layout(binding = 0) uniform sampler2D fixed_unit; uniform samplerCube sky;\n"
                     "void main() { colour = texture(first, at) + texture(fixed_unit, at) + texture(sky, vec3(at, 1)); }";
const char WITH_BLOCK[] = "#version 450\n"
                          "layout(binding = 3, std140) uniform Light { vec4 glow; }; uniform float gain; out vec4 colour;\n"
                          "void main() { colour = glow * gain; }";

void check(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    printf("%s:%d: failed: %s\n  log: %s\n", file, line, text, info_log);
    exit(1);
}

void *find(void *entries, uint32_t count, size_t size, const char *name) {
    for (char *entry = entries; count--; entry += size)
        if (!strcmp(*(const char **)entry, name)) return entry;
    return NULL;
}

bool says(const char *part) { return strstr(info_log, part) != NULL; }

uint32_t output_id(const GX2VertexShader *shader, int parameter) {
    return shader->regs.spi_vs_out_id[parameter / 4] >> parameter % 4 * 8 & 0xFF;
}

uint32_t input_id(const GX2PixelShader *shader, int input) { return shader->regs.spi_ps_input_cntls[input] & 0xFF; }

/* What the library asks of the machine. */
static struct { uint32_t mode, size; void *start; } flushed;
static atomic_int live_blocks, until_failure;

void GX2Invalidate(uint32_t mode, void *start, uint32_t size) {
    flushed.mode = mode, flushed.start = start, flushed.size = size;
}

void *__real_malloc(size_t size), __real_free(void *block);

void *__wrap_malloc(size_t size) {
    void *block = until_failure && --until_failure == 0 ? NULL : __real_malloc(size);
    live_blocks += block != NULL;
    return block;
}

void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}

static void test_counted_start(void) {
    DestroyGLSLCompiler();
    CHECK(!pixel_shader(PIXEL, LOG) && says("InitGLSLCompiler"));
    InitGLSLCompiler();
    InitGLSLCompiler();
    DestroyGLSLCompiler();
    GX2PixelShader *shader = pixel_shader(PIXEL, LOG);
    DestroyGLSLCompiler();
    CHECK(shader && FIND(shader, samplerVar, "sky") && !pixel_shader(PIXEL, LOG));
    FreePixelShader(shader);
    FreePixelShader(NULL);
    FreeVertexShader(NULL);
}

static void test_stages_apart(void) {
    GX2VertexShader *vertex = vertex_shader(VERTEX, LOG);
    CHECK(vertex && !*info_log && vertex->mode == GX2_SHADER_MODE_UNIFORM_BLOCK && (uintptr_t)vertex->program % 256 == 0);
    CHECK(flushed.mode == 0x48 && flushed.start == vertex->program && flushed.size == vertex->size);
    /* The first instruction is CALL_FS, in little-endian words. */
    const unsigned char *code = vertex->program;
    CHECK(((code[7] << 8 | code[6]) >> 7 & 0x7F) == 19);
    CHECK(FIND(vertex, attribVar, "position")->location == 2 && FIND(vertex, attribVar, "uv")->location == 0);
    /* GX2's fetch shader names an attribute by its location, and this table sends it to a register. */
    CHECK(vertex->regs.num_sq_vtx_semantic == 2 && vertex->regs.sq_vtx_semantic[0] == 0 && vertex->regs.sq_vtx_semantic[1] == 2);
    CHECK(vertex->initialValueCount == 1 && vertex->initialValues[0].value[0] == 2.5f && !FIND(vertex, uniformVar, "idle"));

    GX2PixelShader *pixel = pixel_shader(PIXEL, LOG);
    CHECK(pixel && FIND(pixel, samplerVar, "fixed_unit")->location == 0 && FIND(pixel, samplerVar, "first")->location == 1);
    CHECK(FIND(pixel, samplerVar, "sky")->location == 2 && FIND(pixel, samplerVar, "sky")->type == 4);
    FreeVertexShader(vertex);
    FreePixelShader(pixel);

    /* Ids go by location, and varyings that have none are numbered by name. */
    vertex = vertex_shader("#version 450\nlayout(location = 5) out vec4 z; void main() { gl_Position = z = vec4(1); }", LOG);
    pixel = pixel_shader("in vec4 c, a, b; out vec4 colour; void main() { colour = c; }", LOG);
    CHECK(vertex && pixel && output_id(vertex, 0) == 0x8A + 5 && input_id(pixel, 0) == 0x8A + 2);
    FreeVertexShader(vertex);
    FreePixelShader(pixel);
}

static void test_dialects(void) {
    const char *sources[] = {
        "varying vec2 at; uniform sampler2D map; void main() { gl_FragColor = texture2D(map, at) * gl_Color * 2; }",
        "#version 100\nprecision mediump float; varying vec4 tint; void main() { gl_FragColor = tint; }",
        "#version 300 es\nprecision highp float; out vec4 colour; void main() { colour = vec4(1u); }",
        "#if __VERSION__ != 330\n#error\n#endif\nvoid main() {}",
    };
    for (size_t at = 0; at < sizeof sources / sizeof *sources; at++) {
        GX2PixelShader *shader = pixel_shader(sources[at], LOG);
        CHECK(shader);
        FreePixelShader(shader);
    }
}

static void test_log(void) {
    const char *wrong = "void main() {\n    gl_FragColor = missing;\n}";
    CHECK(!pixel_shader(wrong, LOG) && says("pixel:2:20: error: ") && says("`missing`"));
    CHECK(!pixel_shader(NULL, LOG) && says("NULL"));
    CHECK(!pixel_shader(wrong, NULL, 100, GLSL_COMPILER_FLAG_NONE));
    char cut[] = "..........";
    CHECK(!pixel_shader(wrong, cut, 0, GLSL_COMPILER_FLAG_NONE) && !pixel_shader(wrong, cut, -1, GLSL_COMPILER_FLAG_NONE));
    CHECK(cut[0] == '.' && !pixel_shader(wrong, cut, 6, GLSL_COMPILER_FLAG_NONE) && !memcmp(cut, "pixel\0....", sizeof cut));
    GX2PixelShader *shader = pixel_shader("#extension GL_no_such : enable\nvoid main() {}", LOG);
    CHECK(shader && says("pixel:1:") && says("warning") && strchr(info_log, '\n')[1] == 0);
    FreePixelShader(shader);
}

static void test_listing(void) {
    int ends[2], old_stderr = dup(STDERR_FILENO);
    CHECK(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    FreeVertexShader(vertex_shader(VERTEX, LOG));
    FreePixelShader(pixel_shader(WITH_BLOCK, NULL, 0, GLSL_COMPILER_FLAG_GENERATE_DISASSEMBLY));
    dup2(old_stderr, STDERR_FILENO);
    close(ends[1]);
    memset(info_log, 0, sizeof info_log);
    CHECK(read(ends[0], info_log, sizeof info_log - 1) > 0 && says("MUL") && says("EXPORT_DONE") && !says("CALL_FS"));
}

/* It needs far more working memory, and more output, than its length suggests. */
static const char LONG[] = "#extension GL_no_such : enable\nin vec4 v; out vec4 colour;\n"
                           "#define A(x) sin(x * v + v.yzwx)\n#define B(x) A(A(A(A(x))))\n#define C(x) B(B(B(B(x))))\n"
                           "void main() { colour = C(C(C(C(C(C(v)))))); }";

static void test_short_memory(void) {
    GX2PixelShader *shader = NULL;
    int failures = 0;
    for (; !shader; failures++) {
        InitGLSLCompiler();
        until_failure = failures + 1;
        shader = pixel_shader(LONG, LOG);
        until_failure = 0;
        DestroyGLSLCompiler();
        CHECK(shader || says("not enough memory"));
    }
    CHECK(failures > 3 && shader->size > 4096 && (uintptr_t)shader->program % 256 == 0);
    CHECK(says("warning") && strchr(info_log, '\n')[1] == 0);
    FreePixelShader(shader);
}

static void *compile_again(void *wanted) {
    const GX2VertexShader *first = wanted;
    bool is_same = true;
    for (int round = 0; round < 8; round++) {
        GX2VertexShader *shader = vertex_shader(VERTEX, NULL, 0, GLSL_COMPILER_FLAG_NONE);
        is_same &= shader && shader->size == first->size && !memcmp(shader->program, first->program, first->size);
        FreeVertexShader(shader);
    }
    return is_same ? wanted : NULL;
}

static void test_threads(void) {
    pthread_t threads[4];
    void *wanted = vertex_shader(VERTEX, LOG), *result;
    for (int at = 0; at < 4; at++) CHECK(pthread_create(&threads[at], NULL, compile_again, wanted) == 0);
    for (int at = 0; at < 4; at++) CHECK(pthread_join(threads[at], &result) == 0 && result == wanted);
    FreeVertexShader(wanted);
}

/* Gives where its frame is, if the shaders compile. */
static void *compile_deeply(void *unused) {
    (void)unused;
    GX2VertexShader *vertex = vertex_shader(VERTEX, LOG);
    GX2PixelShader *pixel = pixel_shader(LONG, NULL, 0, GLSL_COMPILER_FLAG_NONE);
    void *frame = vertex && pixel ? __builtin_frame_address(0) : NULL;
    FreeVertexShader(vertex);
    FreePixelShader(pixel);
    return frame;
}

/* The manual's figure is for the console's processor. */
static void test_stack(void) {
    enum { MOST_BYTES = 48 * 1024, PAINT = 0xA5 };
    static _Alignas(4096) unsigned char stack[1 << 20];
    pthread_attr_t attributes;
    pthread_t thread;
    void *top;
    memset(stack, PAINT, sizeof stack);
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, sizeof stack) == 0);
    CHECK(pthread_create(&thread, &attributes, compile_deeply, NULL) == 0 && pthread_join(thread, &top) == 0 && top);
    const unsigned char *deepest = stack;
    while (*deepest == PAINT) deepest++;
    printf("stack: %td bytes\n", (unsigned char *)top - deepest);
    CHECK((unsigned char *)top - deepest < MOST_BYTES);
}

int main(void) {
    /* A static C library's own allocations are counted too. */
    int at_start = live_blocks;
    test_counted_start();
    test_short_memory();
    InitGLSLCompiler();
    test_stages_apart();
    test_dialects();
    test_log();
    test_listing();
    test_version();
    DestroyGLSLCompiler();
    CHECK(live_blocks == at_start);
    InitGLSLCompiler();
    test_threads();
    if (IS_POWERPC) test_stack();
    DestroyGLSLCompiler();
    printf("CafeGLSL %s: passed\n", GetGLSLCompilerVersion());
    return 0;
}
