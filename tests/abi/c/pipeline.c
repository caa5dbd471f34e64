/* Stream-out, geometry and tessellation. */
#include "test.h"

enum { VGT_GS_MODE = 0x28A40, GS_MODE_BITS = 3 };

static kiln_input input(const char *name) {
    buffer spirv = sample(name);
    kiln_input made = {spirv.bytes, spirv.size, NULL};
    return made;
}

static kiln_status link_all(const kiln_input *inputs, size_t count, const kiln_target *target, kiln_pipeline *out) {
    return kiln_compile_pipeline(inputs, count, room(ROOM).bytes, ROOM, target, out, &report);
}

static kiln_program stage_of(const kiln_pipeline *pipeline, uint32_t stage) {
    kiln_program program = KILN_INIT(kiln_program);
    CHECK(kiln_pipeline_program(pipeline, stage, &program) == KILN_OK);
    return program;
}

static int reads(const kiln_program *program, uint32_t kind) {
    kiln_driver_value value = KILN_INIT(kiln_driver_value);
    for (uint32_t index = 0; kiln_program_driver_value(program, index, &value) == KILN_OK; index++)
        if (value.kind == kind) return 1;
    return 0;
}

void test_stream_out(void) {
    kiln_program program = compiled(sample("sparks.vert"), NULL, NULL);
    kiln_registers registers = registers_of(&program);
    CHECK(program.hardware_stage == KILN_HARDWARE_VS && program.copy_code == NULL);
    CHECK(registers.vgt_strmout_vtx_stride[0] == 7 && registers.vgt_strmout_vtx_stride[1] == 0);
    CHECK(registers.vgt_strmout_config == 0xF && registers.vgt_strmout_buffer_config == 1);
}

void test_five_stages(void) {
    const kiln_input inputs[] = {input("terrain.vert"), input("terrain.tesc"), input("terrain.tese"),
                                 input("facets.geom"), input("terrain.frag")};
    const uint32_t hardware[] = {KILN_HARDWARE_LS, KILN_HARDWARE_HS, KILN_HARDWARE_ES, KILN_HARDWARE_GS,
                                 KILN_HARDWARE_PS};
    kiln_pipeline pipeline = KILN_INIT(kiln_pipeline);
    GIVES(KILN_OK, link_all(inputs, 5, NULL, &pipeline));
    size_t peak_bytes = report.peak_bytes;
    kiln_program programs[5];
    const kiln_program *all[5];
    for (uint32_t stage = 0; stage < 5; stage++) {
        programs[stage] = stage_of(&pipeline, stage);
        all[stage] = &programs[stage];
        CHECK(all[stage]->hardware_stage == hardware[stage] && !reads(all[stage], KILN_DRIVER_PATCH_LAYOUT));
        CHECK((all[stage]->copy_code != NULL) == (stage == KILN_STAGE_GEOMETRY));
    }

    /* By hand, from the last to the first, gives the same code. */
    kiln_target target = target_for(KILN_CHIP_CYPRESS);
    target.flags = KILN_PACK_INPUTS;
    for (uint32_t stage = 4; stage-- > 0;) {
        buffer spirv = {(unsigned char *)inputs[stage].bytes, inputs[stage].size};
        target.next = all[stage + 1];
        kiln_program alone = compiled(spirv, NULL, &target);
        CHECK(same_code(&alone, all[stage]));
    }

    kiln_pipeline_registers draw = KILN_INIT(kiln_pipeline_registers), flipped = draw;
    GIVES(KILN_OK, kiln_combine_registers(all, 5, 4, 0, &draw, &report));
    CHECK(draw.vgt_shader_stages_en == (1 | 1 << 2 | 1 << 3 | 1 << 5 | 2 << 6));
    CHECK(draw.vgt_ls_hs_config == (1 | 4 << 8 | 4 << 14) && (draw.vgt_gs_mode & GS_MODE_BITS) == 3);
    uint32_t at = 0;
    while (at < draw.count && draw.addresses[at] != VGT_GS_MODE) at++;
    CHECK(at < draw.count && draw.values[at] == draw.vgt_gs_mode);
    GIVES(KILN_OK, kiln_combine_registers(all, 4, 4, KILN_LOWER_LEFT_ORIGIN, &flipped, &report));
    CHECK((draw.vgt_tf_param ^ flipped.vgt_tf_param) == 1 << 5);
    GIVES(KILN_INVALID_INPUT, kiln_combine_registers(all, 5, 33, 0, &draw, &report));
    GIVES(KILN_INVALID_INPUT, kiln_combine_registers(all, 3, 4, 0, &draw, &report));
    GIVES(KILN_INVALID_ARGUMENT, kiln_combine_registers(NULL, 5, 4, 0, &draw, &report));

    GIVES(KILN_OK, kiln_compile_pipeline(inputs, 5, room(peak_bytes).bytes, peak_bytes, NULL, &pipeline, &report));
    GIVES(KILN_NO_ROOM, kiln_compile_pipeline(inputs, 5, room(2048).bytes, 2048, NULL, &pipeline, &report));
    GIVES(KILN_INVALID_INPUT, link_all(inputs + 1, 4, NULL, &pipeline));
    target = target_for(KILN_CHIP_RV770);
    GIVES(KILN_UNSUPPORTED, link_all(inputs, 5, &target, &pipeline));
    CHECK(says("tessellation before Evergreen"));
}

void test_copy_shader(void) {
    kiln_target target = target_for(KILN_CHIP_RV770);
    target.flags = KILN_RING_RESOURCE;
    target.ring_resource = 40;
    kiln_program program = compiled(sample("billboard.geom"), NULL, &target), loaded = KILN_INIT(kiln_program);
    kiln_registers registers = registers_of(&program);
    CHECK(program.copy_code_words > 0 && program.ring_resource == 40 && !program.has_packed_inputs);
    CHECK(registers.vgt_gs_max_vert_out == 4 && registers.vgt_gs_out_prim_type == 2);
    CHECK(registers.sq_gsvs_ring_itemsize == 4 * registers.sq_gs_vert_itemsize[0]);
    CHECK(registers.copy_sq_pgm_resources != 0 && registers.spi_vs_out_id[0] != 0);

    buffer file = room(ROOM);
    GIVES(KILN_OK, kiln_program_store(&program, file.bytes, file.size, &report));
    GIVES(KILN_OK, kiln_program_load(file.bytes, report.written, room(ROOM).bytes, ROOM, &loaded, &report));
    kiln_registers again = registers_of(&loaded);
    CHECK(loaded.copy_code_words == program.copy_code_words && memcmp(&again, &registers, sizeof again) == 0);
    CHECK(memcmp(loaded.copy_code, program.copy_code, 4 * program.copy_code_words) == 0);

    target = target_for(KILN_CHIP_RV770);
    target.next_stage = KILN_NEXT_GEOMETRY;
    program = compiled(sample("billboard.vert"), NULL, &target);
    CHECK(program.hardware_stage == KILN_HARDWARE_ES && registers_of(&program).sq_esgs_ring_itemsize == 4 * 7);
}

void test_default_control_shader(void) {
    kiln_target target = target_for(KILN_CHIP_CAYMAN);
    kiln_program control = KILN_INIT(kiln_program);
    buffer memory = room(ROOM);
    GIVES(KILN_INVALID_INPUT, kiln_default_control_shader(memory.bytes, ROOM, &target, &control, &report));
    target.domain = KILN_DOMAIN_QUADS;
    GIVES(KILN_OK, kiln_default_control_shader(memory.bytes, ROOM, &target, &control, &report));
    CHECK(control.hardware_stage == KILN_HARDWARE_HS && reads(&control, KILN_DRIVER_DEFAULT_LEVELS));

    /* Stages that are compiled apart learn the layout from the driver. */
    kiln_program evaluation = compiled(sample("terrain.tese"), NULL, &target);
    target.next_stage = KILN_NEXT_TESSELLATION;
    kiln_program vertex = compiled(sample("terrain.vert"), NULL, &target);
    CHECK(reads(&vertex, KILN_DRIVER_PATCH_LAYOUT) && reads(&evaluation, KILN_DRIVER_PATCH_LAYOUT));
    const kiln_program *all[] = {&vertex, &control, &evaluation};
    kiln_pipeline_registers draw = KILN_INIT(kiln_pipeline_registers);
    GIVES(KILN_OK, kiln_combine_registers(all, 3, 7, 0, &draw, &report));
    CHECK(draw.vgt_ls_hs_config == (1 | 7 << 8 | 7 << 14) && draw.patch_layout[0] == draw.patch_layout[2]);
}

void test_gx2_stages(void) {
    const kiln_input inputs[] = {input("billboard.vert"), input("billboard.geom"), input("billboard.frag")};
    buffer memory = room(ROOM), output = room(ROOM);
    kiln_gx2_shaders shaders = KILN_INIT(kiln_gx2_shaders);
    GIVES(KILN_OK, kiln_gx2_compile_stages(inputs, 3, memory.bytes, ROOM, NULL, output.bytes, ROOM, &shaders, &report));
    CHECK(shaders.vertex && shaders.geometry && shaders.pixel && shaders.bytes == report.written);
    GIVES(KILN_OK,
          kiln_gx2_compile_stages(inputs + 1, 1, memory.bytes, ROOM, NULL, output.bytes, ROOM, &shaders, &report));
    CHECK(!shaders.vertex && shaders.geometry && !shaders.pixel);
    GIVES(KILN_OK, kiln_gx2_write_stages_gsh(inputs, 3, memory.bytes, ROOM, NULL, output.bytes, ROOM, &report));
    CHECK(memcmp(output.bytes, "Gfx2", 4) == 0);
    GIVES(KILN_NO_ROOM, kiln_gx2_write_stages_gsh(inputs, 3, memory.bytes, ROOM, NULL, output.bytes, 100, &report));
}
