/* The separate steps, and the IR's builder and reader. */
#include "test.h"

static buffer filled(buffer whole) { return (buffer){whole.bytes, (size_t)report.written}; }

static buffer read_sample(const char *name, const kiln_options *options) {
    buffer spirv = sample(name), ir = room(ROOM), scratch = room(ROOM);
    GIVES(KILN_OK, kiln_read_spirv(spirv.bytes, spirv.size, ir.bytes, ROOM, scratch.bytes, ROOM, options, &report));
    return filled(ir);
}

static buffer optimized(buffer ir, uint32_t skip_passes) {
    kiln_options options = KILN_INIT(kiln_options);
    options.skip_passes = skip_passes;
    buffer copy = room(ROOM);
    memcpy(copy.bytes, ir.bytes, ir.size);
    GIVES(KILN_OK, kiln_optimize(copy.bytes, ROOM, room(ROOM).bytes, ROOM, &options, &report));
    return filled(copy);
}

static kiln_record record_at(buffer ir, kiln_value value) {
    kiln_record record = KILN_INIT(kiln_record);
    CHECK(kiln_ir_record(ir.bytes, ir.size, value, &record) == KILN_OK);
    return record;
}

/* The first record after `value` that has this opcode, or 0. */
static kiln_value find(buffer ir, kiln_value value, uint32_t op) {
    do value = record_at(ir, value).next;
    while (value && record_at(ir, value).op != op);
    return value;
}

void test_steps(void) {
    buffer ir = optimized(read_sample("lit.frag", NULL), 0), spirv = room(ROOM), scratch = room(ROOM);
    GIVES(KILN_OK, kiln_verify(ir.bytes, ROOM, scratch.bytes, ROOM, &report));
    CHECK(report.written == ir.size);
    kiln_program from_ir = compiled(ir, NULL, NULL);
    GIVES(KILN_OK, kiln_check(from_ir.code, from_ir.code_words, from_ir.chip, KILN_CHECK_CAUTIONS, &report));
    GIVES(KILN_OK, kiln_write_spirv(ir.bytes, ir.size, spirv.bytes, ROOM, scratch.bytes, ROOM, &report));
    spirv = filled(spirv);
    CHECK(compiled(spirv, NULL, NULL).stage == KILN_STAGE_FRAGMENT);
    GIVES(KILN_NO_ROOM, kiln_write_spirv(ir.bytes, ir.size, NULL, 0, scratch.bytes, ROOM, &report));
    CHECK(report.short_buffer == KILN_BUFFER_OUTPUT && report.try_bytes >= spirv.size);

    buffer source = sample("lit.frag"), at_once = room(ROOM);
    GIVES(KILN_OK, kiln_optimize_spirv(source.bytes, source.size, at_once.bytes, ROOM, scratch.bytes, ROOM, NULL, &report));
    CHECK(report.written == spirv.size && memcmp(at_once.bytes, spirv.bytes, spirv.size) == 0);
    GIVES(KILN_NO_ROOM, kiln_optimize_spirv(source.bytes, source.size, at_once.bytes, 64, scratch.bytes, ROOM, NULL, &report));
    CHECK(report.short_buffer == KILN_BUFFER_OUTPUT && report.try_bytes >= spirv.size);

    kiln_options intel = KILN_INIT(kiln_options);
    intel.profile = KILN_PROFILE_INTEL;
    ir = read_sample("lit.vert", &intel);
    GIVES(KILN_OK, kiln_optimize(ir.bytes, ROOM, scratch.bytes, ROOM, &intel, &report));
    CHECK(find(filled(ir), 0, KILN_OP_URB_WRITE));

    ir.bytes[16 * record_at(filled(ir), find(filled(ir), 0, KILN_OP_ENTRY)).next] = 0xFF;
    GIVES(KILN_INVALID_INPUT, kiln_optimize(ir.bytes, ROOM, scratch.bytes, ROOM, NULL, &report));
    GIVES(KILN_INVALID_INPUT, kiln_verify(spirv.bytes, spirv.size, scratch.bytes, ROOM, &report));
}

static void test_passes_cut_short(void) {
    kiln_options frugal = KILN_INIT(kiln_options);
    frugal.unroll_budget = 1;
    frugal.profile = KILN_PROFILE_R600;
    compiled(sample("blur.frag"), NULL, NULL);
    CHECK(report.passes_cut_short == 0);
    compiled(sample("blur.frag"), &frugal, NULL);
    CHECK(report.passes_cut_short == KILN_PASS_UNROLL);
    GIVES(KILN_OK, kiln_optimize(read_sample("blur.frag", NULL).bytes, ROOM, room(ROOM).bytes, ROOM, &frugal, &report));
    CHECK(report.passes_cut_short == KILN_PASS_UNROLL);
}

void test_short_steps(void) {
    test_passes_cut_short();
    buffer spirv = sample("blur.frag"), ir = read_sample("blur.frag", NULL), ample = room(ROOM);
    for (size_t size = 1; size < 2048; size += 1 + size) {
        GIVES(KILN_NO_ROOM, kiln_read_spirv(spirv.bytes, spirv.size, room(size / 2 + 1).bytes, size / 2 + 1,
                                            ample.bytes, ROOM, NULL, &report));
        CHECK(report.short_buffer == KILN_BUFFER_IR);
        GIVES(KILN_NO_ROOM,
              kiln_read_spirv(spirv.bytes, spirv.size, ample.bytes, ROOM, room(size).bytes, size, NULL, &report));
        CHECK(report.short_buffer == KILN_BUFFER_SCRATCH && report.try_bytes > size);
    }
    /* Unrolling has no room to grow, and leaves valid IR. */
    kiln_options unrolling = KILN_INIT(kiln_options);
    unrolling.profile = KILN_PROFILE_R600;
    buffer tight = room(ir.size);
    memcpy(tight.bytes, ir.bytes, ir.size);
    GIVES(KILN_NO_ROOM, kiln_optimize(tight.bytes, tight.size, ample.bytes, ROOM, &unrolling, &report));
    CHECK(report.short_buffer == KILN_BUFFER_IR);
    GIVES(KILN_OK, kiln_verify(tight.bytes, tight.size, ample.bytes, ROOM, &report));
    for (size_t size = 0; size < ir.size; size += 61)
        GIVES(KILN_INVALID_INPUT, kiln_verify(ir.bytes, size, ample.bytes, ROOM, &report));
}

static kiln_builder *begin(buffer ir, buffer scratch) {
    kiln_header header = KILN_INIT(kiln_header);
    kiln_builder *builder = NULL;
    header.stage = KILN_STAGE_FRAGMENT;
    kiln_build_begin(ir.bytes, ir.size, scratch.bytes, scratch.size, &header, &builder, &report);
    return builder;
}

static kiln_value binary(kiln_builder *b, uint32_t op, uint32_t type, kiln_value left, kiln_value right) {
    return kiln_build_op(b, op, type, 0, 0, (kiln_value[]){left, right}, 2);
}

/* sum = 0; for (i = 0; i < 5; i++) sum += i; out = sum. */
static kiln_status build_sum(kiln_builder *b) {
    kiln_variable output = KILN_INIT(kiln_variable);
    output.space = KILN_SPACE_OUTPUT;
    output.data_type = KILN_TYPE_I32;
    output.bytes = 4;
    output.name = "sum";
    output.name_size = 3;
    kiln_value out = kiln_build_variable(b, &output);
    uint32_t sum = kiln_build_local(b, KILN_TYPE_I32), counter = kiln_build_local(b, KILN_TYPE_I32);
    kiln_build_flow(b, KILN_FLOW_LOOP, 0);
    kiln_value i = kiln_build_read(b, counter);
    kiln_build_flow(b, KILN_FLOW_BREAK_IF,
                    binary(b, KILN_OP_ULE, KILN_TYPE_BOOL, kiln_build_constant(b, KILN_TYPE_I32, 5), i));
    kiln_build_write(b, sum, binary(b, KILN_OP_ADD, KILN_TYPE_I32, kiln_build_read(b, sum), i));
    kiln_build_write(b, counter, binary(b, KILN_OP_ADD, KILN_TYPE_I32, i, kiln_build_constant(b, KILN_TYPE_I32, 1)));
    kiln_build_flow(b, KILN_FLOW_END_LOOP, 0);
    kiln_value store[] = {out, kiln_build_constant(b, KILN_TYPE_I32, 0), kiln_build_read(b, sum)};
    kiln_build_op(b, KILN_OP_STORE, KILN_TYPE_VOID, 0, KILN_ACCESS(KILN_SPACE_OUTPUT, 2, 0), store, 3);
    return kiln_build_finish(b, &report);
}

void test_builder(void) {
    buffer ir = room(ROOM);
    GIVES(KILN_OK, build_sum(begin(ir, room(ROOM))));
    ir = filled(ir);
    size_t peak = (size_t)report.peak_bytes;
    CHECK(find(optimized(ir, KILN_PASS_UNROLL), 0, KILN_OP_LOOP));
    buffer folded = optimized(ir, 0);
    kiln_value store = find(folded, 0, KILN_OP_STORE);
    CHECK(!find(folded, 0, KILN_OP_LOOP) && record_at(folded, store).operand_count == 3);
    CHECK(record_at(folded, kiln_ir_operand(folded.bytes, folded.size, store, 2)).bits == 0 + 1 + 2 + 3 + 4);
    CHECK(compiled(ir, NULL, NULL).code_words > 0);
    GIVES(KILN_OK, kiln_write_spirv(ir.bytes, ir.size, room(ROOM).bytes, ROOM, room(ROOM).bytes, ROOM, &report));

    GIVES(KILN_OK, build_sum(begin(room(ROOM), room(peak))));
    for (size_t size = 1; size + 128 < peak; size += 53) {
        kiln_builder *b = begin(room(ROOM), room(size));
        GIVES(KILN_NO_ROOM, b ? build_sum(b) : report.status);
        CHECK(report.short_buffer == KILN_BUFFER_SCRATCH && report.try_bytes > size);
    }
    for (size_t size = 1; size < ir.size; size += 16) {
        kiln_builder *b = begin(room(size), room(ROOM));
        GIVES(KILN_NO_ROOM, b ? build_sum(b) : report.status);
        CHECK(report.short_buffer == KILN_BUFFER_IR);
    }
}

static kiln_value number(kiln_builder *b, uint32_t bits) { return kiln_build_constant(b, KILN_TYPE_I32, bits); }

static kiln_value declare(kiln_builder *b, uint32_t space, uint32_t lanes, uint32_t location) {
    kiln_variable variable = KILN_INIT(kiln_variable);
    variable.space = space;
    variable.data_type = KILN_VECTOR(KILN_TYPE_F32, lanes);
    variable.bytes = 4 * lanes;
    variable.location = location;
    return kiln_build_variable(b, &variable);
}

/* for (i = 0, sum = 0;;) { i++; last = 3 * i; if (i == 6) break; if (i & 1) continue; sum += i; }
 * out = sum + last; if (sum == stop) return; out = 2. */
static uint64_t with_jumps(uint32_t stop) {
    buffer ir = room(ROOM);
    kiln_builder *b = begin(ir, room(ROOM));
    kiln_value store[] = {declare(b, KILN_SPACE_OUTPUT, 1, 0), number(b, 0), 0};
    uint32_t sum = kiln_build_local(b, KILN_TYPE_I32), counter = kiln_build_local(b, KILN_TYPE_I32);
    kiln_build_flow(b, KILN_FLOW_LOOP, 0);
    kiln_value i = binary(b, KILN_OP_ADD, KILN_TYPE_I32, kiln_build_read(b, counter), number(b, 1));
    kiln_value last = binary(b, KILN_OP_MUL, KILN_TYPE_I32, i, number(b, 3));
    kiln_build_write(b, counter, i);
    kiln_build_flow(b, KILN_FLOW_IF, binary(b, KILN_OP_EQ, KILN_TYPE_BOOL, i, number(b, 6)));
    kiln_build_flow(b, KILN_FLOW_BREAK, 0);
    kiln_build_flow(b, KILN_FLOW_END_IF, 0);
    kiln_value low = binary(b, KILN_OP_AND, KILN_TYPE_I32, i, number(b, 1));
    kiln_build_flow(b, KILN_FLOW_IF, binary(b, KILN_OP_NE, KILN_TYPE_BOOL, low, number(b, 0)));
    kiln_build_flow(b, KILN_FLOW_CONTINUE, 0);
    kiln_build_flow(b, KILN_FLOW_END_IF, 0);
    kiln_build_write(b, sum, binary(b, KILN_OP_ADD, KILN_TYPE_I32, kiln_build_read(b, sum), i));
    kiln_build_flow(b, KILN_FLOW_END_LOOP, 0);
    store[2] = binary(b, KILN_OP_ADD, KILN_TYPE_I32, kiln_build_read(b, sum), last);
    kiln_build_op(b, KILN_OP_STORE, KILN_TYPE_VOID, 0, KILN_ACCESS(KILN_SPACE_OUTPUT, 2, 0), store, 3);
    kiln_build_flow(b, KILN_FLOW_IF, binary(b, KILN_OP_EQ, KILN_TYPE_BOOL, kiln_build_read(b, sum), number(b, stop)));
    kiln_build_flow(b, KILN_FLOW_RETURN, 0);
    kiln_build_flow(b, KILN_FLOW_END_IF, 0);
    store[2] = number(b, 2);
    kiln_build_op(b, KILN_OP_STORE, KILN_TYPE_VOID, 0, KILN_ACCESS(KILN_SPACE_OUTPUT, 2, 0), store, 3);
    GIVES(KILN_OK, kiln_build_finish(b, &report));

    /* The optimiser runs it. */
    ir = optimized(filled(ir), 0);
    CHECK(!find(ir, 0, KILN_OP_BRANCH));
    kiln_value stored = find(ir, 0, KILN_OP_STORE);
    while (find(ir, stored, KILN_OP_STORE)) stored = find(ir, stored, KILN_OP_STORE);
    return record_at(ir, kiln_ir_operand(ir.bytes, ir.size, stored, 2)).bits;
}

/* Swaps the two components of its input. */
static kiln_builder *build_swap(buffer ir, buffer scratch) {
    kiln_builder *b = begin(ir, scratch);
    kiln_build_profile(b, KILN_PROFILE_R600);
    kiln_value load[] = {declare(b, KILN_SPACE_INPUT, 2, 0), number(b, 0)}, lanes[2];
    uint32_t pair = KILN_VECTOR(KILN_TYPE_F32, 2);
    kiln_build_split(b, kiln_build_op(b, KILN_OP_LOAD, pair, 0, KILN_ACCESS(KILN_SPACE_INPUT, 2, 0), load, 2), lanes, 2);
    kiln_value store[] = {declare(b, KILN_SPACE_OUTPUT, 2, 0), number(b, 0), binary(b, KILN_OP_VECTOR, pair, lanes[1], lanes[0])};
    kiln_build_op(b, KILN_OP_STORE, KILN_TYPE_VOID, 0, KILN_ACCESS(KILN_SPACE_OUTPUT, 2, 0), store, 3);
    return b;
}

void test_builder_compiles(void) {
    buffer ir = room(ROOM), scratch = room(ROOM), memory = room(ROOM);
    GIVES(KILN_OK, kiln_build_finish(build_swap(ir, scratch), &report));
    kiln_program apart = compiled((buffer){ir.bytes, report.written}, NULL, NULL), direct = KILN_INIT(kiln_program);
    kiln_builder *b = build_swap(ir, scratch);
    GIVES(KILN_INVALID_ARGUMENT, kiln_build_compile(b, scratch.bytes, ROOM, NULL, NULL, &direct, &report));
    GIVES(KILN_OK, kiln_build_compile(b, memory.bytes, ROOM, NULL, NULL, &direct, &report));
    CHECK(same_code(&direct, &apart) && direct.ir == ir.bytes);
    size_t peak = report.peak_bytes;
    GIVES(KILN_INVALID_ARGUMENT, kiln_build_compile(b, memory.bytes, ROOM, NULL, NULL, &direct, &report));
    GIVES(KILN_OK, kiln_build_compile(build_swap(ir, scratch), room(peak).bytes, peak, NULL, NULL, &direct, &report));
    GIVES(KILN_NO_ROOM, kiln_build_compile(build_swap(ir, scratch), memory.bytes, peak / 2, NULL, NULL, &direct, &report));
    CHECK(report.short_buffer == KILN_BUFFER_MEMORY);

    kiln_value lanes[2] = {1, 1};
    b = build_swap(ir, scratch);
    kiln_build_split(b, number(b, 0), lanes, 2);
    GIVES(KILN_INVALID_INPUT, kiln_build_compile(b, memory.bytes, ROOM, NULL, NULL, &direct, &report));
    CHECK(lanes[0] == 0 && lanes[1] == 0 && says("so many components"));
}

void test_builder_jumps(void) { CHECK(with_jumps(2 + 4) == 2 + 4 + 3 * 6 && with_jumps(0) == 2); }

/* Hands the builder each instruction of a shader that has no control flow, as a front end would. */
static buffer rebuilt(buffer from) {
    buffer ir = room(ROOM);
    kiln_value *values = (kiln_value *)(void *)room(from.size).bytes;
    kiln_header header = KILN_INIT(kiln_header);
    kiln_builder *b;
    CHECK(kiln_ir_header(from.bytes, from.size, &header) == KILN_OK);
    GIVES(KILN_OK, kiln_build_begin(ir.bytes, ROOM, room(ROOM).bytes, ROOM, &header, &b, &report));
    values[0] = 0;
    for (kiln_value at = record_at(from, 0).next; at; at = record_at(from, at).next) {
        kiln_record record = record_at(from, at);
        kiln_variable variable = KILN_INIT(kiln_variable);
        kiln_value operands[16];
        if (kiln_ir_variable(from.bytes, from.size, at, &variable) == KILN_OK) {
            values[at] = kiln_build_variable(b, &variable);
        } else if (record.op == KILN_OP_CONST) {
            values[at] = kiln_build_constant(b, record.result_type, record.bits);
        } else if (record.op >= KILN_OP_FADD && record.op != KILN_OP_LAYOUT) {
            for (uint32_t k = 0; k < record.operand_count; k++)
                operands[k] = values[kiln_ir_operand(from.bytes, from.size, at, k)];
            /* The test inside a power is marked by lacking one permission. */
            uint32_t mark = record.op == KILN_OP_FEQ ? KILN_MATH_RECIPROCAL : 0;
            CHECK(record.flags == 0 || (record.flags | mark) == KILN_FAST_MATH);
            values[at] =
                kiln_build_op(b, record.op, record.result_type, record.flags, record.immediate, operands, record.operand_count);
        }
    }
    GIVES(KILN_OK, kiln_build_finish(b, &report));
    return filled(ir);
}

void test_builder_matches_spirv(void) {
    const char *names[] = {"lit.frag", "lit.vert"};
    kiln_options unfolded = KILN_INIT(kiln_options);
    unfolded.skip_passes = KILN_PASS_FOLD | KILN_PASS_NUMBER_VALUES;
    for (size_t at = 0; at < COUNT(names); at++) {
        kiln_program wanted = compiled(sample(names[at]), NULL, NULL);
        kiln_program got = compiled(rebuilt(read_sample(names[at], &unfolded)), NULL, NULL);
        CHECK(same_code(&wanted, &got));
    }
}

void test_printed_ir(void) {
    buffer ir = read_sample("lit.frag", NULL), text = room(ROOM), scratch = room(ROOM);
    GIVES(KILN_NO_ROOM, kiln_print_ir(ir.bytes, ir.size, NULL, 0, scratch.bytes, ROOM, &report));
    size_t size = (size_t)report.try_bytes;
    GIVES(KILN_OK, kiln_print_ir(ir.bytes, ir.size, (char *)text.bytes, size, scratch.bytes, ROOM, &report));
    CHECK(report.written == size - 1 && strstr((char *)text.bytes, "sample f32x4 @albedo, @albedo"));
}

void test_builder_mistakes(void) {
    buffer ir = room(ROOM), scratch = room(ROOM);
    kiln_builder *b = begin(ir, scratch);
    kiln_value one = kiln_build_constant(b, KILN_TYPE_I32, 1);
    GIVES(KILN_OK, kiln_build_status(b, &report));
    CHECK(binary(b, KILN_OP_FADD, KILN_TYPE_F32, one, one) == 0 && kiln_build_constant(b, KILN_TYPE_I32, 2) == 0);
    GIVES(KILN_INVALID_INPUT, kiln_build_status(b, &report));
    CHECK(says("fadd (i32, i32) -> f32") && report.place == one + 1);
    GIVES(KILN_INVALID_INPUT, kiln_build_finish(b, &report));
    CHECK(says("types") && report.place_kind == KILN_PLACE_VALUE);
    GIVES(KILN_INVALID_ARGUMENT, kiln_build_finish(b, &report));

    b = begin(ir, scratch);
    binary(b, KILN_OP_ADD, KILN_TYPE_I32, 70000, 1);
    GIVES(KILN_INVALID_INPUT, kiln_build_finish(b, &report));
    b = begin(ir, scratch);
    kiln_build_op(b, 1000, KILN_TYPE_VOID, 0, 0, NULL, 0);
    GIVES(KILN_INVALID_ARGUMENT, kiln_build_status(b, &report));
    b = begin(ir, scratch);
    kiln_build_flow(b, KILN_FLOW_RETURN, kiln_build_constant(b, KILN_TYPE_BOOL, 1));
    GIVES(KILN_INVALID_ARGUMENT, kiln_build_finish(b, &report));
    b = begin(ir, scratch);
    kiln_build_flow(b, KILN_FLOW_IF, kiln_build_constant(b, KILN_TYPE_BOOL, 1));
    kiln_build_flow(b, KILN_FLOW_ELSE, 0);
    GIVES(KILN_INVALID_INPUT, kiln_build_finish(b, &report));
    CHECK(says("still open"));
}

void test_reader(void) {
    kiln_program program = compiled(sample("lit.frag"), NULL, NULL);
    kiln_header header = KILN_INIT(kiln_header);
    CHECK(kiln_ir_header(program.ir, program.ir_size, &header) == KILN_OK);
    CHECK(header.stage == KILN_STAGE_FRAGMENT && is_named(header.name, header.name_size, "main"));

    kiln_binding block = KILN_INIT(kiln_binding), texture = block;
    kiln_variable variable = KILN_INIT(kiln_variable);
    CHECK(kiln_program_binding(&program, 0, &block) == KILN_OK &&
          kiln_program_binding(&program, 1, &texture) == KILN_OK);
    CHECK(kiln_ir_variable(program.ir, program.ir_size, texture.variable, &variable) == KILN_OK);
    CHECK(is_named(variable.name, variable.name_size, "albedo") && variable.binding == 2);
    CHECK(variable.resource == KILN_RESOURCE_SAMPLED_TEXTURE && variable.dim == KILN_DIM_2D);

    const struct {
        const char *name;
        uint32_t count, offset;
    } parts[] = {
        {"Lighting", 5, 0},     {"light_position", 3, 0}, {"shininess", 1, 12},
        {"light_color", 3, 16}, {"ambient", 1, 28},       {"eye", 3, 32},
    };
    kiln_layout part = KILN_INIT(kiln_layout);
    for (uint32_t at = 0; at < COUNT(parts); at++) {
        CHECK(kiln_ir_layout(program.ir, program.ir_size, block.variable, at, &part) == KILN_OK);
        CHECK(is_named(part.name, part.name_size, parts[at].name));
        CHECK(part.count == parts[at].count && part.offset == parts[at].offset);
    }
    CHECK(part.kind == KILN_LAYOUT_VECTOR && part.data_type == KILN_VECTOR(KILN_TYPE_F32, 3));
    CHECK(kiln_ir_layout(program.ir, program.ir_size, block.variable, COUNT(parts), &part) == KILN_NOT_FOUND);
    CHECK(kiln_ir_variable(program.ir, program.ir_size, 60000, &variable) == KILN_NOT_FOUND);
    CHECK(kiln_ir_header(program.code, 4 * program.code_words, &header) == KILN_INVALID_INPUT);
}
