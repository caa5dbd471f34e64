/* GLSL text. */
#include "test.h"

static kiln_glsl glsl;
static kiln_options options;

/* Starts `options` anew, for a fragment shader called a.frag. */
static void start(void) {
    glsl = (kiln_glsl)KILN_INIT(kiln_glsl);
    options = (kiln_options)KILN_INIT(kiln_options);
    glsl.stage = KILN_STAGE_FRAGMENT;
    glsl.name = "a.frag";
    options.glsl = &glsl;
}

/* With no NUL after it. */
static buffer text(const char *source) {
    buffer made = room(strlen(source));
    memcpy(made.bytes, source, made.size);
    return made;
}

static kiln_status compile_text(const char *source, kiln_program *program) {
    buffer input = text(source);
    *program = (kiln_program)KILN_INIT(kiln_program);
    return kiln_compile(input.bytes, input.size, room(ROOM).bytes, ROOM, &options, NULL, program, &report);
}

static int gives_code_of(const char *source, const kiln_program *wanted) {
    kiln_program program;
    return compile_text(source, &program) == KILN_OK && same_code(&program, wanted);
}

static const char THREE[] = "void main() { gl_FragColor = vec4(3.0); }";

void test_glsl_settings(void) {
    start();
    kiln_program three = compiled(text(THREE), &options, NULL), program;
    CHECK(three.stage == KILN_STAGE_FRAGMENT && !gives_code_of("void main() { gl_FragColor = vec4(4.0); }", &three));

    const kiln_string more[] = {{"Color = vec4(TWICE(N) + ONE)ignored", 28}, {NULL, 0}, {"; }", 3}};
    const char *defines[100] = {"N=1.0", "TWICE(x)=(x + x)"};
    for (size_t at = 2; at < COUNT(defines); at++) defines[at] = "ONE";
    glsl.more_strings = more, glsl.more_string_count = COUNT(more);
    glsl.defines = defines, glsl.define_count = COUNT(defines);
    glsl.default_version = 120;
    const char *first = "void main() { gl_Frag";
    CHECK(gives_code_of(first, &three));

    /* What the settings take of the memory is counted. */
    size_t size = (size_t)report.peak_bytes;
    program = (kiln_program)KILN_INIT(kiln_program);
    GIVES(KILN_OK, kiln_compile(first, strlen(first), room(size + 1).bytes + 1, size, &options, NULL, &program, &report));
    for (size = 1; kiln_compile(first, strlen(first), room(size).bytes, size, &options, NULL, &program, &report) != KILN_OK;) {
        CHECK(report.status == KILN_NO_ROOM && report.try_bytes > size);
        size = (size_t)report.try_bytes;
    }
    CHECK(same_code(&program, &three));

    CHECK(kiln_glsl_memory_estimate(2000) > kiln_memory_estimate(2000) && kiln_glsl_memory_estimate(0) >= report.peak_bytes);

    /* 1.10 does not convert ONE. */
    glsl.default_version = 0;
    GIVES(KILN_INVALID_INPUT, compile_text(first, &program));
}

typedef struct {
    int warnings, errors;
    kiln_diagnostic last;
    char printed[KILN_MAX_MESSAGE];
} heard;

static void listen(void *user, const kiln_diagnostic *it) {
    heard *all = user;
    ++*(it->status == KILN_OK ? &all->warnings : &all->errors);
    all->last = *it;
    strcpy(all->printed, it->printed);
    CHECK(is_named(it->file, it->file_size, glsl.name) && strstr(it->printed, it->message) && it->message[-2] == ':');
    CHECK(it->status == KILN_OK || is_named(it->text + it->column - 1, it->length, "missing"));
}

void test_glsl_messages(void) {
    const char *wrong = "#extension GL_no_such : enable\nvoid main() {\n  gl_FragColor = missing;\n}";
    kiln_program program;
    char said[2 * KILN_MAX_MESSAGE];
    start();
    GIVES(KILN_INVALID_INPUT, compile_text("void main() { vec2(1.0) * mat3(1.0); }", &program));
    CHECK(says("a.frag:1:") && says("vec2") && says("mat3"));
    GIVES(KILN_INVALID_INPUT, compile_text(wrong, &program));
    CHECK(says("a.frag:3:18: error: ") && says("`missing`") && report.place_kind == KILN_PLACE_LINE && report.place == 3);

    heard all = {0};
    glsl.diagnose = listen, glsl.user = &all;
    GIVES(KILN_INVALID_INPUT, compile_text(wrong, &program));
    kiln_report_text(&report, said, sizeof said);
    CHECK(all.warnings == 1 && all.errors == 1 && !strcmp(all.printed, said));
    CHECK(all.last.status == KILN_INVALID_INPUT && all.last.line == 3 && all.last.column == 18);
    GIVES(KILN_OK, compile_text("#extension GL_no_such : enable\nvoid main() {}", &program));
    CHECK(all.warnings == 2 && strstr(all.printed, "a.frag:1:") && kiln_report_text(&report, NULL, 0) == 0);

    /* A long name gives way to the message. */
    buffer name = room(3000);
    memset(name.bytes, 'n', name.size);
    name.bytes[name.size - 1] = 0;
    glsl.name = (const char *)name.bytes;
    GIVES(KILN_INVALID_INPUT, compile_text(wrong, &program));
    CHECK(strstr(report.message, "n:3:18: error: ") && strstr(report.message, "`missing`"));

    /* A report from before there was `message` has the line and the cause, and nothing is written past it. */
    start();
    kiln_report *older = (kiln_report *)room(offsetof(kiln_report, message)).bytes;
    *(uint32_t *)older = offsetof(kiln_report, message);
    CHECK(kiln_check_glsl(wrong, strlen(wrong), room(ROOM).bytes, ROOM, &options, older) == KILN_INVALID_INPUT);
    CHECK(kiln_report_text(older, said, sizeof said) && strstr(said, "line 3: ") == said);
}

static int find_file(void *user, const kiln_include *request, kiln_file *file) {
    CHECK(request->struct_size == sizeof *request);
    if (is_named(request->path, request->path_size, "outer.h")) {
        CHECK(!request->is_system && is_named(request->from, request->from_size, "a.frag"));
        *file = (kiln_file){"lib/outer.h", "#include <inner.h>", 18};
        return 1;
    }
    *file = (kiln_file){"lib/inner.h", user, strlen(user)};
    return request->is_system && is_named(request->from, request->from_size, "lib/outer.h");
}

void test_glsl_includes(void) {
    const char *source = "#extension GL_GOOGLE_include_directive : require\n#include \"outer.h\"\n"
                         "void main() { gl_FragColor = vec4(N); }";
    char inner[] = "const float N = 3.0;";
    start();
    kiln_program three = compiled(text(THREE), &options, NULL), program;
    GIVES(KILN_INVALID_INPUT, compile_text(source, &program));
    CHECK(says("a.frag:2:") && says("outer.h"));
    glsl.include = find_file, glsl.user = inner;
    CHECK(gives_code_of(source, &three));

    kiln_cache *cache;
    kiln_cache_counts counts = KILN_INIT(kiln_cache_counts);
    GIVES(KILN_OK, kiln_cache_init(room(8192).bytes, 8192, NULL, &cache, &report));
    const struct { char digit; uint64_t hits; } rounds[] = {{'3', 0}, {'3', 1}, {'4', 1}, {'4', 2}, {'3', 3}};
    for (size_t at = 0; at < COUNT(rounds); at++) {
        inner[16] = rounds[at].digit;
        GIVES(KILN_OK, kiln_cache_compile(cache, source, strlen(source), room(ROOM).bytes, ROOM, &options, NULL, &program, &report));
        CHECK(kiln_cache_count(cache, &counts) == KILN_OK && counts.hits == rounds[at].hits);
        CHECK(same_code(&program, &three) == (rounds[at].digit == '3'));
    }
    inner[16] = 'x';
    GIVES(KILN_INVALID_INPUT,
          kiln_cache_compile(cache, source, strlen(source), room(ROOM).bytes, ROOM, &options, NULL, &program, &report));
    CHECK(says("lib/inner.h:1:"));
}

void test_glsl_uniforms(void) {
    const char *source = "#version 120\nuniform float a; uniform float b = 2.0; uniform float c;\n"
                         "void main() { gl_FragColor = vec4(a, b, c, 1); }";
    start();
    glsl.loose_uniform_block = "Loose", glsl.loose_uniform_binding = 7;
    compiled(text(source), &options, NULL);
    CHECK(warns("options.glsl: `loose_uniform_binding`"));
    for (size_t stride = 4; stride <= 16; stride += 12) {
        glsl.flags = KILN_GLSL_LOOSE_BINDING | (stride == 16 ? KILN_GLSL_FOR_GX2 : 0);
        kiln_program program = compiled(text(source), &options, NULL);
        kiln_binding binding = KILN_INIT(kiln_binding);
        kiln_layout root = KILN_INIT(kiln_layout);
        CHECK(kiln_program_binding(&program, 0, &binding) == KILN_OK && binding.binding == 7);
        CHECK(kiln_ir_layout(program.ir, program.ir_size, binding.variable, 0, &root) == KILN_OK);
        CHECK(is_named(root.name, root.name_size, "Loose"));
        const void *bytes;
        size_t size;
        CHECK(kiln_ir_initial_bytes(program.ir, program.ir_size, binding.variable, &bytes, &size) == KILN_OK);
        CHECK(size == stride + 4 && !memcmp(bytes, "\0\0\0\0", 4) && !memcmp((const char *)bytes + stride, "\0\0\0\x40", 4));
        CHECK(kiln_ir_initial_bytes(program.ir, program.ir_size, 0, &bytes, &size) == KILN_NOT_FOUND);
    }
}

void test_glsl_linking(void) {
    /* By the order of their declarations, these would be crossed. */
    const char *vertex = "varying vec4 a, b; void main() { a = vec4(2.0); gl_Position = b = gl_Vertex; }";
    const char *fragment = "varying vec4 b; void main() { gl_FragColor = b; }";
    start();
    kiln_input pair[] = {{vertex, strlen(vertex), NULL}, {fragment, strlen(fragment), &options}};
    kiln_pipeline pipeline = KILN_INIT(kiln_pipeline);
    kiln_program linked = KILN_INIT(kiln_program), last = compiled(text(fragment), &options, NULL);
    GIVES(KILN_OK, kiln_compile_pipeline(pair, 2, room(ROOM).bytes, ROOM, NULL, &pipeline, &report));
    CHECK(kiln_pipeline_program(&pipeline, KILN_STAGE_VERTEX, &linked) == KILN_OK);

    kiln_varyings inputs;
    GIVES(KILN_INVALID_INPUT, kiln_glsl_inputs("float x = y;", 12, room(ROOM).bytes, ROOM, &options, &inputs, &report));
    CHECK(says("a.frag:1:11: error: "));
    GIVES(KILN_OK, kiln_glsl_inputs(fragment, strlen(fragment), room(ROOM).bytes, ROOM, &options, &inputs, &report));
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    target.fragment = &last;
    glsl.stage = KILN_STAGE_VERTEX;
    kiln_program crossed = compiled(text(vertex), &options, &target);
    glsl.next_inputs = &inputs;
    kiln_program by_hand = compiled(text(vertex), &options, &target);
    CHECK(same_code(&by_hand, &linked) && !same_code(&crossed, &linked));

    /* In a pair the place gives the stage, with or without options. */
    start();
    buffer bare = room(4096), shared = room(4096);
    pair[1].options = NULL;
    GIVES(KILN_OK, kiln_gx2_write_gsh(&pair[0], &pair[1], room(ROOM).bytes, ROOM, NULL, bare.bytes, bare.size, &report));
    pair[0].options = pair[1].options = &options;
    GIVES(KILN_OK, kiln_gx2_write_gsh(&pair[0], &pair[1], room(ROOM).bytes, ROOM, NULL, shared.bytes, shared.size, &report));
    CHECK(!memcmp(bare.bytes, shared.bytes, (size_t)report.written));
    pair[0] = (kiln_input){"void main() {}", 14, NULL};
    GIVES(KILN_INVALID_INPUT, kiln_gx2_write_gsh(&pair[0], &pair[1], room(ROOM).bytes, ROOM, NULL, bare.bytes, bare.size, &report));
    CHECK(says("the vertex shader: 0:1:") && says("`b`"));
}

void test_glsl_steps(void) {
    start();
    const char *part = "float twice(float x) { return x + x; }";
    kiln_program three = compiled(text(THREE), &options, NULL), program;
    GIVES(KILN_OK, kiln_check_glsl(part, strlen(part), room(ROOM).bytes, ROOM, &options, &report));
    GIVES(KILN_INVALID_INPUT, compile_text(part, &program));

    buffer made = room(ROOM);
    GIVES(KILN_NO_ROOM, kiln_read_glsl(THREE, strlen(THREE), made.bytes, ROOM, room(8).bytes, 8, &options, &report));
    CHECK(report.short_buffer == KILN_BUFFER_SCRATCH);
    GIVES(KILN_OK, kiln_read_glsl(THREE, strlen(THREE), made.bytes, ROOM, room(ROOM).bytes, ROOM, &options, &report));
    program = compiled((buffer){made.bytes, (size_t)report.written}, NULL, NULL);
    CHECK(same_code(&program, &three));
    GIVES(KILN_OK, kiln_optimize_spirv(THREE, strlen(THREE), made.bytes, ROOM, room(ROOM).bytes, ROOM, &options, &report));
    program = compiled((buffer){made.bytes, (size_t)report.written}, &options, NULL);
    CHECK(!memcmp(made.bytes, "\x03\x02\x23\x07", 4) && same_code(&program, &three));
}

static int is_refused(const char *name, buffer memory) {
    int is_so = kiln_check_glsl(THREE, strlen(THREE), memory.bytes, memory.size, &options, &report) == KILN_INVALID_ARGUMENT;
    start();
    return is_so && says(name);
}

void test_glsl_mistakes(void) {
    buffer memory = room(ROOM);
    static kiln_varyings unfilled;
    const char *none = NULL, *not_utf8 = "\xFF";
    const kiln_string inside = {(const char *)memory.bytes + 1000, 10};
    start();
    options.glsl = NULL;
    CHECK(is_refused("options.glsl: the pointer is NULL", memory));
    glsl.struct_size = 0;
    CHECK(is_refused("options.glsl: `struct_size`", memory));
    glsl.stage = 99;
    CHECK(is_refused("options.glsl.stage", memory));
    glsl.flags = 2 * KILN_GLSL_HIDE_GL4_EXTENSIONS;
    CHECK(is_refused("`flags`", memory));
    glsl.define_count = 1;
    CHECK(is_refused("options.glsl.defines: the pointer is NULL", memory));
    glsl.defines = &none, glsl.define_count = 1;
    CHECK(is_refused("options.glsl.defines: an item is NULL", memory));
    glsl.defines = &not_utf8, glsl.define_count = 1;
    CHECK(is_refused("UTF-8", memory));
    glsl.more_strings = &inside, glsl.more_string_count = 1;
    CHECK(is_refused("options.glsl.more_strings overlaps memory", memory));
    glsl.next_inputs = &unfilled;
    CHECK(is_refused("options.glsl.next_inputs", memory));
}
