/* What a driver chooses so as to meet its own stages, and what it needs beside the code. */
#include "test.h"

static kiln_varying output_of(const kiln_program *program, uint32_t index) {
    kiln_varying varying = KILN_INIT(kiln_varying);
    CHECK(kiln_program_output(program, index, &varying) == KILN_OK);
    return varying;
}

static kiln_status compile_for(const char *name, const kiln_target *target) {
    buffer spirv = sample(name);
    kiln_program program = KILN_INIT(kiln_program);
    return kiln_compile(spirv.bytes, spirv.size, room(ROOM).bytes, ROOM, NULL, target, &program, &report);
}

void test_chosen_numbers(void) {
    kiln_varying_number numbers[] = {{0, KILN_NO_NUMBER}, {1, 10}};
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    target.output_numbers = numbers, target.output_number_count = COUNT(numbers);
    kiln_program vertex = compiled(sample("lit.vert"), NULL, &target);
    CHECK(output_of(&vertex, 0).location == 1 && output_of(&vertex, 0).semantic == 10);
    target.input_numbers = numbers, target.input_number_count = COUNT(numbers);
    GIVES(KILN_INVALID_INPUT, compile_for("lit.frag", &target));
    CHECK(says("location 0: the target gives no number"));
    target.input_numbers = NULL;
    GIVES(KILN_INVALID_ARGUMENT, compile_for("lit.frag", &target));
    CHECK(says("target.input_numbers"));

    enum { USE_VTX_EDGE_FLAG = 1 << 17 };
    target = target_for(KILN_CHIP_CYPRESS);
    target.edge_flag = 1;
    GIVES(KILN_OK, compile_for("lit.vert", &target));
    CHECK(warns("target: `edge_flag`"));
    target.flags = KILN_EDGE_FLAG;
    vertex = compiled(sample("lit.vert"), NULL, &target);
    CHECK(registers_of(&vertex).pa_cl_vs_out_cntl & USE_VTX_EDGE_FLAG);
}

void test_listed_captures(void) {
    kiln_capture captures[] = {{.location = KILN_LOCATION_POSITION, .component = 1, .count = 3, .buffer = 2, .offset = 1}};
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    target.captures = captures, target.capture_count = COUNT(captures);
    kiln_program vertex = compiled(sample("lit.vert"), NULL, &target);
    CHECK(registers_of(&vertex).vgt_strmout_vtx_stride[2] == 4 && registers_of(&vertex).vgt_strmout_buffer_config == 4);
    target.capture_strides[2] = 9;
    vertex = compiled(sample("lit.vert"), NULL, &target);
    CHECK(registers_of(&vertex).vgt_strmout_vtx_stride[2] == 9);
    captures[0].component = 2;
    GIVES(KILN_INVALID_INPUT, compile_for("lit.vert", &target));
    captures[0].reserved = 1;
    GIVES(KILN_INVALID_ARGUMENT, compile_for("lit.vert", &target));
    CHECK(says("target.captures[0]"));
}

void test_fixed_attributes(void) {
    /* The chip's number for each of the packed formats, as Mesa has them. */
    const uint8_t formats[][2] = {{KILN_CHANNELS_XY4, 2},     {KILN_CHANNELS_XYZW4, 11},  {KILN_CHANNELS_X5Y6Z5, 8},
                                  {KILN_CHANNELS_XYZ5W1, 10}, {KILN_CHANNELS_X1YZW5, 12}, {KILN_CHANNELS_XY11Z10, 22}};
    uint32_t code[32];
    kiln_attribute attribute = {.location = 5, .buffer = 3};
    for (size_t at = 0; at < COUNT(formats); at++) {
        attribute.channels = formats[at][0];
        attribute.number = attribute.channels == KILN_CHANNELS_XY11Z10 ? KILN_NUMBER_FLOAT : KILN_NUMBER_UNORM;
        GIVES(KILN_OK, kiln_fixed_fetch_shader(&attribute, 1, code, COUNT(code), KILN_CHIP_CYPRESS, &report));
        const uint32_t *fetch = code + report.written - 4;
        CHECK((fetch[0] >> 16 & 0x7F) == 0 && (fetch[1] & 0x7F) == 6 && (fetch[1] >> 22 & 0x3F) == formats[at][1]);
    }
    attribute.buffer |= KILN_BUFFER_HALF_STRIDE;
    GIVES(KILN_OK, kiln_fixed_fetch_shader(&attribute, 1, code, COUNT(code), KILN_CHIP_CYPRESS, &report));
    const uint32_t *fetch = code + report.written - 4;
    CHECK((fetch[0] >> 8 & 0xFF) == 3 && (fetch[0] >> 16 & 0x7F) == 6);
    GIVES(KILN_INVALID_ARGUMENT, kiln_fixed_fetch_shader(&attribute, 1, code, COUNT(code), 0, &report));
    attribute.location = 32;
    GIVES(KILN_OVER_LIMIT, kiln_fixed_fetch_shader(&attribute, 1, code, COUNT(code), KILN_CHIP_CYPRESS, &report));

    const char text[] = "#version 330\nlayout(location = 5) in vec4 place; void main() { gl_Position = place; }";
    kiln_glsl glsl = KILN_INIT(kiln_glsl);
    glsl.stage = KILN_STAGE_VERTEX;
    kiln_options options = KILN_INIT(kiln_options);
    options.glsl = &glsl;
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    target.flags = KILN_FIXED_ATTRIBUTES;
    kiln_program vertex = compiled((buffer){(unsigned char *)text, sizeof text - 1}, &options, &target);
    kiln_varying input = KILN_INIT(kiln_varying);
    CHECK(kiln_program_input(&vertex, 0, &input) == KILN_OK && input.slot == 6 && vertex.gprs == 7);
}

void test_vulkan_needs(void) {
    const char text[] = "#version 430\nlayout(local_size_x = 1) in; uniform sampler2D image; buffer Out { vec4 texel; };"
                        "void main() { texel = textureLod(image, vec2(gl_GlobalInvocationID), 0.0); }";
    const buffer shader = {(unsigned char *)text, sizeof text - 1};
    kiln_glsl glsl = KILN_INIT(kiln_glsl);
    glsl.stage = KILN_STAGE_COMPUTE;
    kiln_options options = KILN_INIT(kiln_options);
    options.glsl = &glsl;
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    kiln_program plain = compiled(shader, &options, &target);
    target.unnormalised_samplers = 1;
    kiln_program told = compiled(shader, &options, &target);
    CHECK(!same_code(&plain, &told) && plain.code_words == told.code_words);
    target.unnormalised_samplers = 0;
    const uint32_t needs[][2] = {{KILN_ASK_FOR_UNNORMALISED_SAMPLERS, KILN_DRIVER_UNNORMALISED_SAMPLERS},
                                 {KILN_RAT_OFFSETS, KILN_DRIVER_RAT_OFFSET}};
    for (size_t at = 0; at < COUNT(needs); at++) {
        target.flags = needs[at][0];
        kiln_program program = compiled(shader, &options, &target);
        kiln_driver_value value = KILN_INIT(kiln_driver_value);
        CHECK(kiln_program_driver_value(&program, 0, &value) == KILN_OK && value.kind == needs[at][1]);
    }
}

static int names_its_texture(const kiln_program *fragment) {
    kiln_binding binding = KILN_INIT(kiln_binding);
    kiln_variable variable = KILN_INIT(kiln_variable);
    return kiln_program_binding(fragment, 1, &binding) == KILN_OK &&
           kiln_ir_variable(fragment->ir, fragment->ir_size, binding.variable, &variable) == KILN_OK &&
           is_named(variable.name, variable.name_size, "albedo");
}

void test_kept_declarations(void) {
    buffer vertex = sample("lit.vert"), fragment = sample("lit.frag");
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    target.flags = KILN_KEEP_DECLARATIONS;
    kiln_program program = KILN_INIT(kiln_program);
    kiln_cache *cache;
    GIVES(KILN_OK, kiln_cache_init(room(8192).bytes, 8192, NULL, &cache, &report));
    for (int round = 0; round < 2; round++) {
        GIVES(KILN_OK, kiln_cache_compile(cache, fragment.bytes, fragment.size, room(ROOM).bytes, ROOM, NULL, &target,
                                          &program, &report));
        CHECK(names_its_texture(&program));
    }
    kiln_cache_counts counts = KILN_INIT(kiln_cache_counts);
    CHECK(kiln_cache_count(cache, &counts) == KILN_OK && counts.hits == 1);

    const kiln_input inputs[] = {{vertex.bytes, vertex.size, NULL}, {fragment.bytes, fragment.size, NULL}};
    kiln_pipeline pipeline = KILN_INIT(kiln_pipeline);
    GIVES(KILN_OK, kiln_compile_pipeline(inputs, 2, room(ROOM).bytes, ROOM, &target, &pipeline, &report));
    CHECK(kiln_pipeline_program(&pipeline, KILN_STAGE_FRAGMENT, &program) == KILN_OK && names_its_texture(&program));
}
