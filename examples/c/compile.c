/* Compiles SPIR-V to machine code: compile IN.spv OUT [CHIP]
 *
 *     cc compile.c $(pkg-config --cflags --libs kiln) -o compile
 */
#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    char *bytes = NULL;
    if (!file) return NULL;
    *size = 0;
    for (size_t room = 4096; !feof(file); room *= 2) {
        char *larger = ferror(file) ? NULL : realloc(bytes, room);
        if (!larger) {
            free(bytes);
            bytes = NULL;
            break;
        }
        bytes = larger;
        *size += fread(bytes + *size, 1, room - *size, file);
    }
    fclose(file);
    return bytes;
}

/* The GPU reads little-endian words, whatever the host. */
static int write_code(const char *path, const kiln_program *program) {
    FILE *file = fopen(path, "wb");
    if (!file) return 0;
    for (uint32_t word = 0; word < program->code_words; word++)
        for (int shift = 0; shift < 32; shift += 8) fputc((int)(program->code[word] >> shift & 0xFF), file);
    int failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        fprintf(stderr, "usage: %s IN.spv OUT [CHIP]\n", argv[0]);
        return 2;
    }
    size_t spirv_size;
    void *spirv = read_file(argv[1], &spirv_size);
    if (!spirv) {
        perror(argv[1]);
        return 1;
    }

    kiln_target target = KILN_INIT(kiln_target);
    target.chip = argc == 4 ? kiln_chip_named(argv[3]) : KILN_CHIP_CYPRESS;
    kiln_program program = KILN_INIT(kiln_program);
    kiln_report report = KILN_INIT(kiln_report);
    kiln_status status = KILN_NO_ROOM;
    void *memory = NULL;
    for (size_t size = kiln_memory_estimate(spirv_size); status == KILN_NO_ROOM; size = (size_t)report.try_bytes) {
        free(memory);
        memory = malloc(size); /* If this fails, so does the call. */
        status = kiln_compile(spirv, spirv_size, memory, size, NULL, &target, &program, &report);
    }

    int done = 0;
    if (status != KILN_OK) {
        char text[256];
        kiln_report_text(&report, text, sizeof text);
        fprintf(stderr, "%s: %s\n", argv[1], text);
    } else if (!(done = write_code(argv[2], &program))) {
        perror(argv[2]);
    } else {
        printf("%s: %lu dwords, %lu registers, in %lu bytes of memory\n", argv[1], (unsigned long)program.code_words,
               (unsigned long)program.gprs, (unsigned long)report.peak_bytes);
    }
    free(memory);
    free(spirv);
    return done ? 0 : 1;
}
