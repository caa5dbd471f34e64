/* What a driver does for a graphics pipeline, with no heap: pipeline lit.vert.spv lit.frag.spv
 *
 * It chooses slots, links the two stages, makes the fetch shader, and prints what it would send to the GPU.
 */
#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SPIRV_BYTES = 64 * 1024, MEMORY_BYTES = 256 * 1024, MOST_FETCH_WORDS = 256 };

static kiln_report report = KILN_INIT(kiln_report);

static void require(kiln_status status, const char *what) {
    char text[256];
    if (kiln_report_warning(&report, text, sizeof text)) fprintf(stderr, "%s: warning: %s\n", what, text);
    if (status == KILN_OK) return;
    kiln_report_text(&report, text, sizeof text);
    fprintf(stderr, "%s: %s\n", what, text);
    exit(1);
}

static kiln_program compile(const char *path, void *memory, const kiln_target *target) {
    static char spirv[MOST_SPIRV_BYTES];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    size_t size = fread(spirv, 1, sizeof spirv, file);
    fclose(file);
    kiln_program program = KILN_INIT(kiln_program);
    require(kiln_compile(spirv, size, memory, MEMORY_BYTES, NULL, target, &program, &report), path);
    return program;
}

static void upload(const char *what, size_t words) { printf("upload %s: %lu dwords\n", what, (unsigned long)words); }

static void set(const char *name, uint32_t value) { printf("  %-24s 0x%08lx\n", name, (unsigned long)value); }

static void bind(const kiln_program *program) {
    kiln_binding item = KILN_INIT(kiln_binding);
    for (uint32_t index = 0; kiln_program_binding(program, index, &item) == KILN_OK; index++) {
        if (!(item.flags & KILN_USED)) continue;
        printf("  bind (%lu, %lu) to", (unsigned long)item.set, (unsigned long)item.binding);
        if (item.slots.chosen & KILN_SLOT_BANK) printf(" bank %d", item.slots.bank);
        if (item.slots.chosen & KILN_SLOT_RESOURCE) printf(" resource %d", item.slots.resource);
        if (item.slots.chosen & KILN_SLOT_SAMPLER) printf(" sampler %d", item.slots.sampler);
        putchar('\n');
    }
}

static void emit_vertex_state(const kiln_program *program) {
    kiln_registers values = KILN_INIT(kiln_registers);
    kiln_program_registers(program, &values);
    upload("the vertex shader", program->code_words);
    set("SQ_PGM_RESOURCES_VS", values.sq_pgm_resources);
    set("SQ_PGM_RESOURCES_2_VS", values.sq_pgm_resources_2);
    set("SQ_LOOP_CONST", values.sq_loop_const);
    set("SPI_VS_OUT_CONFIG", values.spi_vs_out_config);
    for (int word = 0; word < KILN_MAX_VARYINGS / 4; word++) set("SPI_VS_OUT_ID", values.spi_vs_out_id[word]);
    set("PA_CL_VS_OUT_CNTL", values.pa_cl_vs_out_cntl);
    bind(program);
}

static void emit_fragment_state(const kiln_program *program) {
    kiln_registers values = KILN_INIT(kiln_registers);
    kiln_program_registers(program, &values);
    upload("the fragment shader", program->code_words);
    set("SQ_PGM_RESOURCES_PS", values.sq_pgm_resources);
    set("SQ_PGM_RESOURCES_2_PS", values.sq_pgm_resources_2);
    set("SQ_LOOP_CONST", values.sq_loop_const);
    set("SQ_PGM_EXPORTS_PS", values.sq_pgm_exports_ps);
    set("SPI_PS_IN_CONTROL_0", values.spi_ps_in_control_0);
    set("SPI_PS_IN_CONTROL_1", values.spi_ps_in_control_1);
    for (uint32_t input = 0; input < values.spi_ps_input_count; input++)
        set("SPI_PS_INPUT_CNTL", values.spi_ps_input_cntl[input]);
    set("SPI_INPUT_Z", values.spi_input_z);
    set("SPI_BARYC_CNTL", values.spi_baryc_cntl);
    set("CB_SHADER_MASK", values.cb_shader_mask);
    set("DB_SHADER_CONTROL", values.db_shader_control);
    bind(program);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s lit.vert.spv lit.frag.spv\n", argv[0]);
        return 2;
    }
    static const kiln_bind binds[] = {
        {.set = 0, .binding = 1, .slots = {.chosen = KILN_SLOT_BANK, .bank = 4}},
        {.set = 0,
         .binding = 2,
         .slots = {.chosen = KILN_SLOT_RESOURCE | KILN_SLOT_SAMPLER, .resource = 20, .sampler = 2}},
    };
    kiln_target target = KILN_INIT(kiln_target);
    target.chip = KILN_CHIP_BARTS;
    target.flags = KILN_COLOUR_TARGETS | KILN_FORBID_SCRATCH;
    target.colour_targets = 1;
    target.binds = binds;
    target.bind_count = sizeof binds / sizeof *binds;

    /* The fragment shader comes first, so that the vertex shader can drop what it does not read. */
    static char memory[2][MEMORY_BYTES];
    kiln_program fragment = compile(argv[2], memory[0], &target);
    target.fragment = &fragment;
    kiln_program vertex = compile(argv[1], memory[1], &target);

    static const kiln_attribute layout[] = {
        {.location = 0, .offset = 0, .channels = KILN_CHANNELS_XYZ32, .number = KILN_NUMBER_FLOAT},
        {.location = 1, .offset = 12, .channels = KILN_CHANNELS_XYZW8, .number = KILN_NUMBER_SNORM},
        {.location = 2, .offset = 16, .channels = KILN_CHANNELS_XY16, .number = KILN_NUMBER_UNORM},
    };
    uint32_t fetch[MOST_FETCH_WORDS];
    require(kiln_fetch_shader(layout, sizeof layout / sizeof *layout, fetch, MOST_FETCH_WORDS, &vertex, &report),
            "layout");

    upload("the fetch shader", (size_t)report.written);
    emit_vertex_state(&vertex);
    emit_fragment_state(&fragment);
    return 0;
}
