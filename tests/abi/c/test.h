/* What the C tests share. Buffers come from malloc at their exact size, so that the sanitizers see any overrun. */
#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(holds) check(holds, #holds, __FILE__, __LINE__)
/* The call returns `status`, and leaves the same in `report`. */
#define GIVES(status, call) CHECK(reported(status, call))

enum { ROOM = 128 * 1024 };

typedef struct {
    unsigned char *bytes;
    size_t size;
} buffer;

extern kiln_report report;

void check(int holds, const char *text, const char *file, int line);
int reported(kiln_status wanted, kiln_status status);
/* Whether the report's text has `part` in it. */
int says(const char *part);
/* Whether the last call gave just one warning, which starts with `start`. */
int warns(const char *start);
/* These last until the test ends. */
buffer room(size_t size);
buffer sample(const char *name);
kiln_program compiled(buffer input, const kiln_options *options, const kiln_target *target);
kiln_target target_for(kiln_chip chip);
kiln_registers registers_of(const kiln_program *program);
int same_code(const kiln_program *a, const kiln_program *b);
int is_named(const char *name, size_t size, const char *wanted);

void test_pointers(void), test_overlaps(void), test_unknown_options(void), test_struct_sizes(void);
void test_short_memory(void), test_bad_input(void);
void test_steps(void), test_short_steps(void), test_builder(void), test_builder_mistakes(void), test_reader(void);
void test_builder_compiles(void), test_builder_jumps(void), test_builder_matches_spirv(void), test_printed_ir(void);
void test_clauses(void), test_check_and_listing(void);
void test_slots(void), test_registers(void), test_pipeline_key(void), test_linking(void), test_fetch_shader(void);
void test_varying_names(void), test_ignored_members(void);
void test_stream_out(void), test_five_stages(void), test_copy_shader(void), test_default_control_shader(void);
void test_gx2_stages(void);
void test_chosen_numbers(void), test_listed_captures(void), test_fixed_attributes(void), test_vulkan_needs(void);
void test_kept_declarations(void);
void test_glsl_settings(void), test_glsl_messages(void), test_glsl_includes(void), test_glsl_uniforms(void);
void test_glsl_linking(void), test_glsl_steps(void), test_glsl_mistakes(void);
void test_compute(void), test_stored_program(void), test_cache(void), test_cache_threads(void);
