/* The calls on machine code. */
#include "test.h"

enum { GROUPS = 5, KCACHE0 = 128, KCACHE1 = 160, MOV = 0x19, ALU = 8, ALU_POP_AFTER = 10 };

static uint32_t bits(uint32_t word, int low, int count) { return word >> low & ((1u << count) - 1); }

/* Five groups that each read another bank, on a chip with two locks to a clause. */
void test_clauses(void) {
    uint32_t groups[2 * GROUPS], before[2 * GROUPS], markers[3 * KILN_MAX_MARKER_WORDS];
    kiln_constant constants[GROUPS];
    for (uint32_t group = 0; group < GROUPS; group++) {
        groups[2 * group] = KCACHE0 | 1u << 31;
        groups[2 * group + 1] = 1 << 4 | MOV << 7 | (group + 1) << 21;
        constants[group] = (kiln_constant){.index = (uint16_t)(35 + group), .bank = (uint8_t)(group + 1)};
    }
    memcpy(before, groups, sizeof groups);
    kiln_run run = KILN_INIT(kiln_run);
    run.chip = KILN_CHIP_RV770;
    run.address = 10;
    run.kind = KILN_RUN_POP_AFTER;

    GIVES(KILN_NO_ROOM, kiln_form_clauses(groups, COUNT(groups), constants, GROUPS, NULL, 0, &run, &report));
    CHECK(report.try_bytes == 3 * 8 && memcmp(groups, before, sizeof groups) == 0);
    GIVES(KILN_INVALID_INPUT,
          kiln_form_clauses(groups, COUNT(groups), constants, 2, markers, COUNT(markers), &run, &report));
    GIVES(KILN_OK, kiln_form_clauses(groups, COUNT(groups), constants, GROUPS, markers, COUNT(markers), &run, &report));
    CHECK(report.written == 6);

    uint32_t group = 0;
    for (const uint32_t *marker = markers; marker < markers + 6; marker += 2) {
        CHECK(bits(marker[0], 0, 22) == run.address + group);
        CHECK(bits(marker[1], 26, 4) == (marker == markers + 4 ? ALU_POP_AFTER : ALU));
        for (uint32_t end = group + bits(marker[1], 18, 7) + 1; group < end; group++) {
            uint32_t selector = bits(groups[2 * group], 0, 9);
            int lock = selector >= KCACHE1;
            CHECK(bits(marker[0], 22 + 4 * lock, 4) == constants[group].bank);
            CHECK(16 * bits(marker[1], 2 + 8 * lock, 8) + selector % 32 == constants[group].index);
        }
    }
    CHECK(group == GROUPS);
    run.ordinary_high_gprs = 5;
    GIVES(KILN_INVALID_ARGUMENT,
          kiln_form_clauses(groups, COUNT(groups), constants, GROUPS, markers, COUNT(markers), &run, &report));
    CHECK(kiln_stack_size(KILN_CHIP_CYPRESS, 2, 1) == 3 && kiln_stack_size(0, 2, 1) == 0);
}

void test_check_and_listing(void) {
    kiln_program program = compiled(sample("lit.frag"), NULL, NULL);
    const uint32_t *code = program.code, words = program.code_words;
    GIVES(KILN_OK, kiln_check(code, words, program.chip, KILN_CHECK_CAUTIONS, &report));
    GIVES(KILN_INVALID_INPUT, kiln_check(code, words / 2, program.chip, 0, &report));
    CHECK(report.place_kind == KILN_PLACE_WORD);
    GIVES(KILN_INVALID_ARGUMENT, kiln_check(code, words, program.chip, 2, &report));
    /* A VTX clause of one fetch, which ends the program; then a TEX clause in its place. */
    uint32_t fetching[] = {2, 0x81200000, 0, 0, 0, 0, 0, 0};
    GIVES(KILN_INVALID_INPUT, kiln_check_for_emulators(fetching, COUNT(fetching), &report));
    fetching[1] = 0x80A00000;
    GIVES(KILN_OK, kiln_check_for_emulators(fetching, COUNT(fetching), &report));

    GIVES(KILN_NO_ROOM, kiln_disassemble(code, words, NULL, 0, program.chip, &report));
    size_t size = (size_t)report.try_bytes;
    char *text = (char *)room(size).bytes;
    GIVES(KILN_NO_ROOM, kiln_disassemble(code, words, text, size - 1, program.chip, &report));
    CHECK(strlen(text) == size - 2);
    GIVES(KILN_OK, kiln_disassemble(code, words, text, size, program.chip, &report));
    CHECK(strlen(text) == report.written && strstr(text, "EXPORT_DONE"));

    buffer scratch = room(ROOM);
    GIVES(KILN_NO_ROOM, kiln_reform_clauses(code, words, NULL, 0, scratch.bytes, ROOM, program.chip, &report));
    size = (size_t)report.try_bytes;
    uint32_t *formed = (void *)room(size).bytes;
    GIVES(KILN_OK, kiln_reform_clauses(code, words, formed, size / 4, scratch.bytes, ROOM, program.chip, &report));
    GIVES(KILN_OK, kiln_check(formed, (size_t)report.written, program.chip, 0, &report));
}
