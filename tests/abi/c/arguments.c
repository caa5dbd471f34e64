/* Wrong arguments and bad input get a status. */
#include "test.h"

/* An address that suits no struct or word, made without undefined behaviour. */
static void *askew(void) { return room(ROOM).bytes + 1; }

static kiln_status compile_with(const void *options, const void *target, void *program) {
    buffer spirv = sample("lit.frag"), memory = room(ROOM);
    return kiln_compile(spirv.bytes, spirv.size, memory.bytes, memory.size, options, target, program, &report);
}

/* Every call that takes pointers, with `p` for each that it needs. */
static void refuse_all(void *p) {
    const kiln_chip chip = KILN_CHIP_CYPRESS;
    const kiln_status statuses[] = {
        kiln_compile(p, 8, p, 8, NULL, NULL, p, NULL),
        kiln_read_spirv(p, 8, p, 8, p, 8, NULL, NULL),
        kiln_optimize(p, 8, p, 8, NULL, NULL),
        kiln_write_spirv(p, 8, p, 8, p, 8, NULL),
        kiln_verify(p, 8, p, 8, NULL),
        kiln_form_clauses(p, 8, p, 8, p, 8, p, NULL),
        kiln_reform_clauses(p, 8, p, 8, p, 8, chip, NULL),
        kiln_check(p, 8, chip, 0, NULL),
        kiln_check_for_emulators(p, 8, NULL),
        kiln_disassemble(p, 8, p, 8, chip, NULL),
        kiln_fetch_shader(p, 1, p, 8, p, NULL),
        kiln_compare_varyings(p, p, p, 8, p, 8, NULL),
        kiln_program_registers(p, p),
        kiln_program_register(p, 0, p),
        kiln_program_field(p, 0, 0, p),
        kiln_program_binding(p, 0, p),
        kiln_program_input(p, 0, p),
        kiln_program_output(p, 0, p),
        kiln_program_driver_value(p, 0, p),
        kiln_program_store(p, p, 8, NULL),
        kiln_program_load(p, 8, p, 8, p, NULL),
        kiln_cache_init(p, 8, NULL, p, NULL),
        kiln_cache_compile(p, p, 8, p, 8, NULL, NULL, p, NULL),
        kiln_cache_save(p, p, 8, NULL),
        kiln_cache_load(p, p, 8, NULL),
        kiln_cache_count(p, p),
        kiln_ir_header(p, 8, p),
        kiln_ir_record(p, 8, 0, p),
        kiln_ir_variable(p, 8, 0, p),
        kiln_ir_layout(p, 8, 0, 0, p),
        kiln_build_begin(p, 8, p, 8, p, p, NULL),
        kiln_build_status(p, NULL),
        kiln_build_finish(p, NULL),
        kiln_build_compile(p, p, 8, NULL, NULL, p, NULL),
        kiln_program_writes(p, p, p),
        kiln_print_ir(p, 8, p, 8, p, 8, NULL),
    };
    for (size_t call = 0; call < COUNT(statuses); call++) CHECK(statuses[call] == KILN_INVALID_ARGUMENT);
    CHECK(kiln_build_variable(p, p) == 0 && kiln_build_constant(p, KILN_TYPE_I32, 0) == 0);
    CHECK(kiln_build_op(p, KILN_OP_FADD, KILN_TYPE_F32, 0, 0, p, 2) == 0);
    CHECK(kiln_build_local(p, KILN_TYPE_I32) == 0 && kiln_build_read(p, 1) == 0);
    kiln_build_write(p, 1, 1);
    kiln_build_profile(p, KILN_PROFILE_R600);
    kiln_build_split(p, 1, p, 2);
    kiln_build_flow(p, KILN_FLOW_LOOP, 0);
}

void test_pointers(void) {
    refuse_all(NULL);
    refuse_all(askew());
    CHECK(kiln_chip_named(NULL) == 0 && kiln_ir_operand(NULL, 64, 0, 0) == 0);
    CHECK(kiln_report_text(NULL, NULL, 8) > 0);

    buffer spirv = sample("lit.frag"), memory = room(ROOM);
    kiln_program program = KILN_INIT(kiln_program);
    GIVES(KILN_INVALID_ARGUMENT, kiln_compile(spirv.bytes, spirv.size, NULL, ROOM, NULL, NULL, &program, &report));
    CHECK(says("memory: the pointer is NULL"));
    GIVES(KILN_INVALID_ARGUMENT,
          kiln_compile(spirv.bytes, SIZE_MAX, memory.bytes, ROOM, NULL, NULL, &program, &report));
    GIVES(KILN_INVALID_ARGUMENT, compile_with(NULL, NULL, NULL));
    GIVES(KILN_INVALID_ARGUMENT, compile_with(askew(), NULL, &program));
    CHECK(says("options: the pointer is not aligned"));
    GIVES(KILN_INVALID_ARGUMENT, compile_with(NULL, askew(), &program));
    CHECK(kiln_compile(spirv.bytes, spirv.size, memory.bytes, ROOM, NULL, NULL, &program, askew()) ==
          KILN_INVALID_ARGUMENT);
    kiln_registers registers = KILN_INIT(kiln_registers);
    CHECK(kiln_program_registers(&program, &registers) == KILN_INVALID_ARGUMENT);

    /* Bytes need no alignment. */
    kiln_program aligned = compiled(spirv, NULL, NULL);
    for (size_t shift = 1; shift < 8; shift++) {
        unsigned char *input = memcpy(room(spirv.size + shift).bytes + shift, spirv.bytes, spirv.size);
        CHECK(kiln_compile(input, spirv.size, memory.bytes + shift, ROOM - 2 * shift, NULL, NULL, &program, NULL) ==
              KILN_OK);
        CHECK(same_code(&program, &aligned));
    }
}

void test_overlaps(void) {
    buffer spirv = sample("lit.frag"), all = room(ROOM);
    kiln_program program = KILN_INIT(kiln_program);
    unsigned char *input = memcpy(all.bytes, spirv.bytes, spirv.size), *after = input + spirv.size;
    GIVES(KILN_INVALID_ARGUMENT, kiln_compile(input, spirv.size, after - 1, ROOM / 2, NULL, NULL, &program, &report));
    CHECK(says("memory overlaps input") && memcmp(input, spirv.bytes, spirv.size) == 0);
    GIVES(KILN_OK, kiln_compile(input, spirv.size, after, ROOM / 2, NULL, NULL, &program, &report));
    GIVES(KILN_INVALID_ARGUMENT, kiln_read_spirv(input, spirv.size, after, 8192, after + 8191, 8192, NULL, &report));

    /* What a struct points to counts too. */
    kiln_options options = KILN_INIT(kiln_options);
    options.entry = strcpy((char *)all.bytes + ROOM / 2, "main");
    GIVES(KILN_INVALID_ARGUMENT,
          kiln_compile(spirv.bytes, spirv.size, all.bytes, ROOM, &options, NULL, &program, &report));
    GIVES(KILN_OK, kiln_compile(spirv.bytes, spirv.size, all.bytes, ROOM, NULL, NULL, &program, &report));
    kiln_target linked = target_for(KILN_CHIP_CYPRESS);
    kiln_program vertex = KILN_INIT(kiln_program);
    linked.fragment = &program;
    spirv = sample("lit.vert");
    GIVES(KILN_INVALID_ARGUMENT,
          kiln_compile(spirv.bytes, spirv.size, all.bytes, ROOM, NULL, &linked, &vertex, &report));
    GIVES(KILN_INVALID_ARGUMENT, kiln_program_store(&program, all.bytes + ROOM / 2, ROOM / 2, &report));
}

void test_unknown_options(void) {
    kiln_program program = KILN_INIT(kiln_program);
    kiln_options options[3];
    for (size_t at = 0; at < COUNT(options); at++) options[at] = (kiln_options)KILN_INIT(kiln_options);
    options[0].flags = 1u << 31;
    options[1].profile = 99;
    options[2].specialization_count = 1;
    const char *const option_names[] = {"options: `flags`", "options: `profile`", "options.specializations:"};
    for (size_t at = 0; at < COUNT(options); at++) {
        GIVES(KILN_INVALID_ARGUMENT, compile_with(&options[at], NULL, &program));
        CHECK(says(option_names[at]) && kiln_report_warning(&report, NULL, 0) == 0);
    }

    kiln_target targets[6];
    for (size_t at = 0; at < COUNT(targets); at++) targets[at] = target_for(KILN_CHIP_CEDAR);
    targets[0].chip = kiln_chip_named("tahiti");
    targets[1].chip = 1000;
    targets[2].abi = 99;
    targets[3].flags = 1u << 31;
    targets[4].push_constants.chosen = 1u << 31;
    targets[5].bind_count = 1;
    const char *const target_names[] = {"target.chip:",  "target.chip:",           "target.abi:",
                                        "target.flags:", "target.push_constants:", "target.binds:"};
    for (size_t at = 0; at < COUNT(targets); at++) {
        GIVES(KILN_INVALID_ARGUMENT, compile_with(NULL, &targets[at], &program));
        CHECK(says(target_names[at]));
    }
    CHECK(program.code == NULL && kiln_chip_named("cedar") == KILN_CHIP_CEDAR);
}

/* The first `size` bytes of a struct, as a caller with an older header has it. */
static void *older(const void *whole, uint32_t size) {
    return memcpy(memcpy(room(size).bytes, whole, size), &size, sizeof size);
}

void test_struct_sizes(void) {
    buffer spirv = sample("lit.frag"), memory = room(ROOM);
    kiln_options options = KILN_INIT(kiln_options);
    kiln_target target = target_for(KILN_CHIP_RV770);
    options.flags = KILN_STRICT_MATH | KILN_VALIDATE;
    kiln_program wanted = compiled(spirv, &options, &target), empty = KILN_INIT(kiln_program);

    options.profile = target.abi = 99; /* These lie past the older structs' ends. */
    kiln_program *program = older(&empty, offsetof(kiln_program, gprs));
    kiln_report *brief = older(&report, offsetof(kiln_report, detail));
    CHECK(kiln_compile(spirv.bytes, spirv.size, memory.bytes, ROOM, older(&options, offsetof(kiln_options, entry)),
                       older(&target, offsetof(kiln_target, abi)), program, brief) == KILN_OK);
    memcpy(&empty, program, offsetof(kiln_program, gprs));
    CHECK(same_code(&empty, &wanted) && empty.struct_size == offsetof(kiln_program, gprs));
    kiln_registers registers = KILN_INIT(kiln_registers);
    CHECK(kiln_program_registers(program, &registers) == KILN_OK && (registers.sq_pgm_resources & 0xFF) == wanted.gprs);

    /* A newer caller works for as long as it leaves the newer members at zero, and finds those of a result zero. */
    struct {
        kiln_options known;
        uint64_t more;
    } newer = {{.struct_size = sizeof newer}, 0};
    struct {
        kiln_program known;
        uint64_t more;
    } result = {{.struct_size = sizeof result}, 7};
    GIVES(KILN_OK, compile_with(&newer, NULL, &result));
    CHECK(result.more == 0 && result.known.struct_size == sizeof result);
    newer.more = 1;
    GIVES(KILN_INVALID_ARGUMENT, compile_with(&newer, NULL, &result));

    const uint32_t unset[] = {0, 2, sizeof options - 1, 0xCDCDCDC8};
    for (size_t at = 0; at < COUNT(unset); at++) {
        options.struct_size = unset[at];
        GIVES(KILN_INVALID_ARGUMENT, compile_with(&options, NULL, &result));
        CHECK(says("options: `struct_size`"));
    }
}

void test_short_memory(void) {
    buffer spirv = sample("lit.frag");
    kiln_program wanted = compiled(spirv, NULL, NULL), program = KILN_INIT(kiln_program);
    size_t peak = (size_t)report.peak_bytes;
    GIVES(KILN_OK,
          kiln_compile(spirv.bytes, spirv.size, room(peak + 3).bytes + 3, peak, NULL, NULL, &program, &report));
    CHECK(same_code(&program, &wanted));
    for (size_t size = 0; size + 64 < peak; size += 1 + size / 4) {
        void *memory = size ? room(size).bytes : NULL;
        GIVES(KILN_NO_ROOM, kiln_compile(spirv.bytes, spirv.size, memory, size, NULL, NULL, &program, &report));
        CHECK(report.short_buffer == KILN_BUFFER_MEMORY && report.try_bytes > size && says("too small"));
    }
}

void test_bad_input(void) {
    buffer spirv = sample("lit.frag"), memory = room(ROOM), rays = sample("path.rgen");
    kiln_program program = KILN_INIT(kiln_program);
    for (size_t size = 0; size < spirv.size; size += 97)
        GIVES(KILN_INVALID_INPUT, kiln_compile(memcpy(room(size + 1).bytes + 1, spirv.bytes, size), size, memory.bytes,
                                               ROOM, NULL, NULL, &program, &report));
    GIVES(KILN_UNSUPPORTED, kiln_compile(rays.bytes, rays.size, memory.bytes, ROOM, NULL, NULL, &program, &report));

    enum { FIRST_INSTRUCTION = 5 };
    memset(spirv.bytes + 4 * FIRST_INSTRUCTION, 0, 4);
    GIVES(KILN_INVALID_INPUT, kiln_compile(spirv.bytes, spirv.size, memory.bytes, ROOM, NULL, NULL, &program, &report));
    CHECK(report.place_kind == KILN_PLACE_WORD && report.place == FIRST_INSTRUCTION && program.code == NULL);
    char *text = (char *)room(7).bytes;
    CHECK(kiln_report_text(&report, text, 7) == kiln_report_text(&report, NULL, 0) && strcmp(text, "word 5") == 0);
    const kiln_report unused = KILN_INIT(kiln_report);
    CHECK(kiln_report_text(&unused, text, 7) == 0 && text[0] == 0);
}
