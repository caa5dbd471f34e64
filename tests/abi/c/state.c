/* What a driver passes in, and what it gets back. */
#include "test.h"

static kiln_binding binding_at(const kiln_program *program, uint32_t index) {
    kiln_binding binding = KILN_INIT(kiln_binding);
    CHECK(kiln_program_binding(program, index, &binding) == KILN_OK);
    return binding;
}

/* A register by name or, with `field`, a field of it. */
static uint32_t value_of(const kiln_program *program, const char *name, int32_t index, const char *field) {
    kiln_named_value found = KILN_INIT(kiln_named_value);
    uint32_t at = 0;
    do CHECK(kiln_program_register(program, at++, &found) == KILN_OK);
    while (strcmp(found.name, name) != 0 || found.index != index);
    for (uint32_t part = 0; field && strcmp(found.name, field) != 0; part++)
        CHECK(kiln_program_field(program, at - 1, part, &found) == KILN_OK);
    return found.value;
}

static uint32_t outputs_of(const kiln_program *program) {
    kiln_varying output = KILN_INIT(kiln_varying);
    uint32_t count = 0;
    while (kiln_program_output(program, count, &output) == KILN_OK) count++;
    return count;
}

void test_slots(void) {
    buffer spirv = sample("lit.frag");
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    kiln_program preset = compiled(spirv, NULL, &target);
    kiln_binding block = binding_at(&preset, 0), texture = binding_at(&preset, 1);
    CHECK(block.kind == KILN_BINDING_UNIFORM_BLOCK && block.binding == 1 && block.slots.bank == 0 && block.bytes == 44);
    CHECK(texture.slots.chosen == (KILN_SLOT_RESOURCE | KILN_SLOT_SAMPLER) && texture.slots.resource == 18);
    CHECK(texture.flags == KILN_USED && texture.count == 1 &&
          kiln_program_binding(&preset, 2, &block) == KILN_NOT_FOUND);

    const kiln_bind binds[] = {
        {0, 2, {.chosen = KILN_SLOT_RESOURCE | KILN_SLOT_SAMPLER, .resource = 40, .sampler = 7}},
        {0, 1, {.chosen = KILN_SLOT_BANK | KILN_SLOT_OFFSET, .bank = 9, .offset = 32}},
    };
    target.binds = binds;
    target.bind_count = COUNT(binds);
    kiln_program chosen = compiled(spirv, NULL, &target);
    block = binding_at(&chosen, 0), texture = binding_at(&chosen, 1);
    CHECK(block.slots.bank == 9 && block.slots.offset == 32 && texture.slots.resource == 40 &&
          texture.slots.sampler == 7);
    CHECK(!same_code(&chosen, &preset));

    target = target_for(KILN_CHIP_LATTE);
    target.abi = KILN_ABI_GX2;
    target.flags = KILN_UNIFORM_REGISTERS;
    kiln_program gx2 = compiled(spirv, NULL, &target);
    CHECK(binding_at(&gx2, 1).slots.resource == 2 && registers_of(&gx2).dx9_consts == 1 && gx2.chip == KILN_CHIP_LATTE);
}

void test_registers(void) {
    kiln_program vertex = compiled(sample("lit.vert"), NULL, NULL), fragment = compiled(sample("lit.frag"), NULL, NULL);
    kiln_registers vs = registers_of(&vertex), ps = registers_of(&fragment);
    CHECK(vertex.gprs == value_of(&vertex, "SQ_PGM_RESOURCES_VS", -1, "NUM_GPRS") && vertex.gprs > 3);
    CHECK(vertex.stack_size == value_of(&vertex, "SQ_PGM_RESOURCES_VS", -1, "STACK_SIZE") && vertex.stack_size > 0);
    CHECK(vs.sq_pgm_resources == value_of(&vertex, "SQ_PGM_RESOURCES_VS", -1, NULL));
    CHECK(vs.sq_loop_const == value_of(&vertex, "SQ_LOOP_CONST", 32, NULL));
    CHECK(vs.spi_vs_out_config == 2 << 1 && vs.spi_vs_out_id[0] == value_of(&vertex, "SPI_VS_OUT_ID", 0, NULL));
    CHECK(vs.sq_vtx_semantic_clear == ~7u && vs.sq_vtx_semantic[2] == 2 && vs.cb_shader_mask == 0);
    CHECK(ps.spi_ps_input_count == 3 && ps.cb_shader_mask == 0xF && ps.sq_pgm_exports_ps == 2);
    CHECK(ps.spi_ps_in_control_0 == value_of(&fragment, "SPI_PS_IN_CONTROL_0", -1, NULL));
    CHECK(ps.spi_baryc_cntl == value_of(&fragment, "SPI_BARYC_CNTL", -1, NULL) && ps.spi_baryc_cntl != 0);
    CHECK(ps.db_shader_control == value_of(&fragment, "DB_SHADER_CONTROL", -1, NULL));

    kiln_varying out = KILN_INIT(kiln_varying), in = out;
    for (uint32_t at = 0; at < 3; at++) {
        CHECK(kiln_program_input(&fragment, at, &in) == KILN_OK &&
              kiln_program_output(&vertex, in.location, &out) == KILN_OK);
        CHECK(out.location == in.location && out.semantic == in.semantic && in.components == (in.location < 2 ? 7 : 3));
        CHECK((vs.spi_vs_out_id[0] >> 8 * out.slot & 0xFF) == (ps.spi_ps_input_cntl[in.slot] & 0xFF));
    }
    kiln_named_value named = KILN_INIT(kiln_named_value);
    CHECK(kiln_program_register(&vertex, 0, &named) == KILN_OK && named.address == 0x28860 && named.mask == ~0u);
    CHECK(kiln_program_register(&vertex, 100, &named) == KILN_NOT_FOUND);
    CHECK(kiln_program_field(&vertex, 0, 100, &named) == KILN_NOT_FOUND);

    size_t count = 0;
    CHECK(kiln_program_writes(&fragment, NULL, &count) == KILN_NO_ROOM);
    kiln_register_write *writes = (kiln_register_write *)room(count * sizeof *writes).bytes;
    CHECK(kiln_program_writes(&fragment, writes, &count) == KILN_OK);
    for (uint32_t at = 0; at < count; at++) {
        CHECK(kiln_program_register(&fragment, at, &named) == KILN_OK);
        CHECK(writes[at].address == named.address && writes[at].value == named.value && writes[at].mask == named.mask);
    }
    CHECK(count > 8 && kiln_program_register(&fragment, (uint32_t)count, &named) == KILN_NOT_FOUND);
}

void test_pipeline_key(void) {
    buffer spirv = sample("lit.frag");
    kiln_target target = target_for(KILN_CHIP_RV770);
    kiln_program plain = compiled(spirv, NULL, &target), keyed;
    target.colour_targets = 3;
    target.two_sided_colours[1][0] = 1;
    target.two_sided_colours[1][1] = 5;
    keyed = compiled(spirv, NULL, &target);
    CHECK(same_code(&keyed, &plain) && report.warning_count == 2);
    target.flags = KILN_COLOUR_TARGETS;
    keyed = compiled(spirv, NULL, &target);
    CHECK(value_of(&keyed, "SQ_PGM_EXPORTS_PS", -1, "EXPORT_COLORS") == 3);
    target.flags = KILN_TWO_SIDED_COLOUR_1;
    keyed = compiled(spirv, NULL, &target);
    CHECK(registers_of(&keyed).spi_ps_input_count == 5);
    target.flags = KILN_ALPHA_TO_ONE;
    keyed = compiled(spirv, NULL, &target);
    CHECK(!same_code(&keyed, &plain) && !keyed.per_sample_shading);
    target.flags = KILN_SAMPLE_SHADING;
    CHECK(compiled(spirv, NULL, &target).per_sample_shading);

    spirv = sample("median.frag");
    target = target_for(KILN_CHIP_CYPRESS);
    target.max_gprs = 3;
    keyed = compiled(spirv, NULL, &target);
    CHECK(keyed.gprs <= 3 && keyed.scratch_dwords > 0 &&
          registers_of(&keyed).sq_tmp_ring_itemsize == keyed.scratch_dwords);
    target.flags = KILN_FORBID_SCRATCH;
    CHECK(kiln_compile(spirv.bytes, spirv.size, room(8 * ROOM).bytes, 8 * ROOM, NULL, &target, &keyed, &report) !=
          KILN_OK);
    CHECK(says("scratch"));
}

void test_ignored_members(void) {
    buffer spirv = sample("lit.frag");
    const kiln_target plain = target_for(KILN_CHIP_CYPRESS);
    kiln_program wanted = compiled(spirv, NULL, &plain), program;

    /* What the reflection gives can go back in. */
    const kiln_bind reflected[] = {{0, 1, binding_at(&wanted, 0).slots}, {0, 2, binding_at(&wanted, 1).slots}};
    const kiln_bind unflagged[] = {reflected[1], {0, 1, {.bank = 9}}};
    const kiln_bind unsuited[] = {{0, 2, {.chosen = KILN_SLOT_BANK, .bank = 9}}};
    const kiln_bind twice[] = {reflected[0], {0, 1, {.chosen = KILN_SLOT_BANK, .bank = 9}}};
    kiln_target targets[9];
    for (size_t at = 0; at < COUNT(targets); at++) targets[at] = plain;
    targets[0].binds = reflected, targets[0].bind_count = COUNT(reflected);
    compiled(spirv, NULL, &targets[0]);
    CHECK(report.warning_count == 0 && kiln_report_warning(&report, NULL, 0) == 0);

    targets[0].binds = unflagged;
    targets[1].binds = unsuited, targets[1].bind_count = COUNT(unsuited);
    targets[2].binds = twice, targets[2].bind_count = COUNT(twice);
    targets[3].colour_targets = 2;
    targets[4].two_sided_colours[0][1] = 4;
    targets[5].push_constants.offset = 16;
    targets[6].driver_values.resource = 3;
    targets[7].driver_values.chosen = KILN_SLOT_SAMPLER;
    targets[8].fragment = &wanted;
    const char *const warnings[] = {
        "target.binds[1]: `bank` is ignored without KILN_SLOT_BANK",
        "target.binds[0]: a slot is ignored",
        "target.binds[1]: it is ignored",
        "target: `colour_targets` is ignored without KILN_COLOUR_TARGETS",
        "target: `two_sided_colours[0]`",
        "target.push_constants: `offset`",
        "target.driver_values: `resource`",
        "target.driver_values: a slot is ignored",
        "target: `fragment`",
    };
    for (size_t at = 0; at < COUNT(targets); at++) {
        program = compiled(spirv, NULL, &targets[at]);
        CHECK(warns(warnings[at]) && same_code(&program, &wanted));
    }

    kiln_options options = KILN_INIT(kiln_options);
    options.flags = KILN_SHORT_MESSAGES;
    compiled(spirv, &options, NULL);
    CHECK(warns("options: a flag is ignored without KILN_PROFILE_INTEL"));
    options.profile = KILN_PROFILE_INTEL;
    compiled(spirv, &options, NULL);
    CHECK(warns("options: `profile`"));
}

void test_linking(void) {
    buffer spirv = sample("lit.vert");
    kiln_program all = compiled(sample("lit.frag"), NULL, NULL), alone = compiled(spirv, NULL, NULL);
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    target.fragment = &all;
    kiln_program linked = compiled(spirv, NULL, &target);
    CHECK(outputs_of(&linked) == 3);

    kiln_program first_only = compiled(sample("blur.frag"), NULL, NULL);
    target.fragment = &first_only;
    linked = compiled(spirv, NULL, &target);
    CHECK(outputs_of(&linked) == 1 && linked.code_words < alone.code_words);

    target.chip = KILN_CHIP_RV770;
    GIVES(KILN_INVALID_ARGUMENT,
          kiln_compile(spirv.bytes, spirv.size, room(ROOM).bytes, ROOM, NULL, &target, &linked, &report));
    CHECK(says("target.fragment: it was compiled for another chip"));

    target.chip = KILN_CHIP_CYPRESS;
    target.fragment = &alone;
    GIVES(KILN_INVALID_ARGUMENT,
          kiln_compile(spirv.bytes, spirv.size, room(ROOM).bytes, ROOM, NULL, &target, &linked, &report));
}

void test_varying_names(void) {
    buffer lit = sample("lit.vert"), partner = sample("lit.frag"), other = sample("blur.frag"), memory = room(ROOM);
    kiln_gx2_input vertex = {lit.bytes, lit.size, NULL}, fragment = {partner.bytes, partner.size, NULL};
    char *text = (char *)room(1).bytes;
    GIVES(KILN_OK, kiln_compare_varyings(&vertex, &fragment, memory.bytes, ROOM, text, 1, &report));
    CHECK(report.written == 0 && text[0] == 0);

    fragment = (kiln_gx2_input){other.bytes, other.size, NULL};
    GIVES(KILN_NO_ROOM, kiln_compare_varyings(&vertex, &fragment, memory.bytes, ROOM, text, 1, &report));
    size_t size = (size_t)report.try_bytes;
    text = (char *)room(size).bytes;
    GIVES(KILN_OK, kiln_compare_varyings(&vertex, &fragment, memory.bytes, ROOM, text, size, &report));
    CHECK(strlen(text) == report.written && strstr(text, "at location 0\n"));
    GIVES(KILN_INVALID_INPUT, kiln_compare_varyings(&fragment, &vertex, memory.bytes, ROOM, text, size, &report));
}

void test_fetch_shader(void) {
    kiln_program vertex = compiled(sample("lit.vert"), NULL, NULL);
    kiln_attribute layout[] = {
        {.location = 0, .offset = 0, .channels = KILN_CHANNELS_XYZ32, .number = KILN_NUMBER_FLOAT},
        {.location = 1,
         .offset = 12,
         .channels = KILN_CHANNELS_XYZW8,
         .number = KILN_NUMBER_SNORM,
         .swizzle = {KILN_SELECT_Z, KILN_SELECT_SAME, KILN_SELECT_X, KILN_SELECT_ONE}},
        {.location = 2,
         .buffer = 3,
         .channels = KILN_CHANNELS_XY16,
         .number = KILN_NUMBER_UNORM,
         .swap = KILN_SWAP_IN16},
    };
    GIVES(KILN_NO_ROOM, kiln_fetch_shader(layout, 3, NULL, 0, &vertex, &report));
    size_t words = (size_t)report.try_bytes / 4;
    uint32_t *code = (void *)room(4 * words).bytes;
    GIVES(KILN_OK, kiln_fetch_shader(layout, 3, code, words, &vertex, &report));

    /* The three fetches, of four words each, end the code. */
    const uint32_t *normal = code + words - 8, *uv = code + words - 4;
    CHECK(report.written == words && (normal[1] >> 9 & 07777) == 05012 && (normal[2] & 0xFFFF) == 12);
    CHECK((uv[0] >> 8 & 0xFF) == 3 && (uv[2] >> 16 & 3) == 1);
    char listing[1024];
    GIVES(KILN_OK, kiln_check(code, words, vertex.chip, KILN_CHECK_CAUTIONS, &report));
    GIVES(KILN_OK, kiln_disassemble(code, words, listing, sizeof listing, vertex.chip, &report));
    layout[2].divisor = 3;
    GIVES(KILN_OK, kiln_fetch_shader(layout, 3, code, words, &vertex, &report));
    CHECK(warns("attributes[2]: `divisor`"));
    layout[2].per_instance = 1;
    GIVES(KILN_NO_ROOM, kiln_fetch_shader(layout, 3, code, words, &vertex, &report));
    GIVES(KILN_INVALID_INPUT, kiln_fetch_shader(layout, 2, code, words, &vertex, &report));
    layout[0].channels = 99;
    GIVES(KILN_INVALID_ARGUMENT, kiln_fetch_shader(layout, 3, code, words, &vertex, &report));
    CHECK(says("attributes[0]: `channels`"));
}

void test_compute(void) {
    kiln_program program = compiled(sample("histogram.comp"), NULL, NULL);
    kiln_registers registers = registers_of(&program);
    CHECK(program.stage == KILN_STAGE_COMPUTE && program.lds_dwords == 16);
    CHECK(registers.spi_compute_num_thread[0] == 16 && registers.spi_compute_num_thread[2] == 1);
    CHECK(registers.sq_lds_alloc == value_of(&program, "SQ_LDS_ALLOC", -1, NULL));
    kiln_binding values = binding_at(&program, 0), histogram = binding_at(&program, 1);
    CHECK(values.kind == KILN_BINDING_STORAGE_BUFFER && values.slots.chosen == KILN_SLOT_RESOURCE);
    CHECK(histogram.flags == (KILN_USED | KILN_WRITTEN) && histogram.slots.chosen & KILN_SLOT_RAT);
    CHECK(histogram.is_uncached && !values.is_uncached);
}

void test_stored_program(void) {
    kiln_program program = compiled(sample("lit.frag"), NULL, NULL), loaded = KILN_INIT(kiln_program);
    GIVES(KILN_NO_ROOM, kiln_program_store(&program, NULL, 0, &report));
    buffer stored = room((size_t)report.try_bytes), memory = room(ROOM);
    GIVES(KILN_OK, kiln_program_store(&program, stored.bytes, stored.size, &report));
    GIVES(KILN_INVALID_INPUT, kiln_program_load(stored.bytes, stored.size - 1, memory.bytes, ROOM, &loaded, &report));
    CHECK(report.place_kind == KILN_PLACE_BYTE && report.place == stored.size - 4);
    GIVES(KILN_OK, kiln_program_load(stored.bytes, stored.size, memory.bytes, ROOM, &loaded, &report));
    kiln_registers before = registers_of(&program), after = registers_of(&loaded);
    CHECK(same_code(&program, &loaded) && memcmp(&before, &after, sizeof before) == 0 && loaded.ir == NULL);
}
