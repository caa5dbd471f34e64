/* Tests the installed library as a C caller sees it: test SAMPLES_FOLDER */
#include "test.h"

kiln_report report = KILN_INIT(kiln_report);

static const char *samples;
static void **taken;
static size_t taken_count;

void check(int holds, const char *text, const char *file, int line) {
    if (holds) return;
    char message[256];
    kiln_report_text(&report, message, sizeof message);
    fprintf(stderr, "%s:%d: failed: %s\n  last report: %d %s\n", file, line, text, (int)report.status, message);
    exit(1);
}

int reported(kiln_status wanted, kiln_status status) { return status == wanted && report.status == wanted; }

int says(const char *part) {
    char message[256];
    kiln_report_text(&report, message, sizeof message);
    return strstr(message, part) != NULL;
}

int warns(const char *start) {
    char message[256];
    kiln_report_warning(&report, message, sizeof message);
    return report.warning_count == 1 && strstr(message, start) == message && kiln_report_text(&report, NULL, 0) == 0;
}

buffer room(size_t size) {
    buffer made = {malloc(size), size};
    taken = realloc(taken, (taken_count + 1) * sizeof *taken);
    CHECK(made.bytes && taken);
    taken[taken_count++] = made.bytes;
    return made;
}

buffer sample(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.spv", samples, name);
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    buffer spirv = room((size_t)ftell(file));
    rewind(file);
    CHECK(fread(spirv.bytes, 1, spirv.size, file) == spirv.size);
    fclose(file);
    return spirv;
}

kiln_program compiled(buffer input, const kiln_options *options, const kiln_target *target) {
    kiln_program program = KILN_INIT(kiln_program);
    buffer memory = room(kiln_memory_estimate(input.size));
    GIVES(KILN_OK,
          kiln_compile(input.bytes, input.size, memory.bytes, memory.size, options, target, &program, &report));
    return program;
}

kiln_target target_for(kiln_chip chip) {
    kiln_target target = KILN_INIT(kiln_target);
    target.chip = chip;
    return target;
}

kiln_registers registers_of(const kiln_program *program) {
    kiln_registers registers = KILN_INIT(kiln_registers);
    CHECK(kiln_program_registers(program, &registers) == KILN_OK);
    return registers;
}

int same_code(const kiln_program *a, const kiln_program *b) {
    return a->code_words == b->code_words && memcmp(a->code, b->code, a->code_words * sizeof *a->code) == 0;
}

int is_named(const char *name, size_t size, const char *wanted) {
    return size == strlen(wanted) && memcmp(name, wanted, size) == 0;
}

int main(int argc, char **argv) {
    void (*const tests[])(void) = {
        test_pointers,     test_overlaps,      test_unknown_options,   test_struct_sizes, test_short_memory,
        test_bad_input,    test_steps,         test_short_steps,       test_builder,      test_builder_mistakes,
        test_reader,       test_clauses,       test_check_and_listing, test_slots,        test_registers,
        test_pipeline_key, test_linking,       test_fetch_shader,      test_compute,      test_stored_program,
        test_cache,        test_cache_threads, test_varying_names,     test_ignored_members,
        test_builder_compiles, test_builder_jumps, test_builder_matches_spirv, test_printed_ir,
        test_stream_out,   test_five_stages,   test_copy_shader,       test_gx2_stages,   test_default_control_shader,
        test_glsl_settings, test_glsl_messages, test_glsl_includes,    test_glsl_uniforms, test_glsl_linking,
        test_glsl_steps,   test_glsl_mistakes,
        test_chosen_numbers, test_listed_captures, test_fixed_attributes, test_vulkan_needs, test_kept_declarations,
    };
    CHECK(argc == 2 && kiln_version() == KILN_VERSION);
    samples = argv[1];
    for (size_t test = 0; test < COUNT(tests); test++) {
        tests[test]();
        while (taken_count) free(taken[--taken_count]);
    }
    free(taken);
    return 0;
}
