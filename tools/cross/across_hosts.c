/* Prints what the C library makes of each shader or pair named on standard input, so that two machines can be compared.
 *
 * A line is `a.spv` or `a.vert.spv,a.frag.spv`, or GLSL: `a.frag` or `a.vert,a.frag`.
 * It fails if the byte order or alignment of the input changes anything.
 * With ONLY_CHIP defined as a chip's name, it compiles for that one, and needs no cache in the library.
 */
#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../examples/wii-u/cafe_gx2.h"

#ifdef __powerpc__
_Static_assert(sizeof(GX2VertexShader) == 0x134 && offsetof(GX2VertexShader, attribVarCount) == 0x104, "vertex");
_Static_assert(sizeof(GX2PixelShader) == 0xE8 && offsetof(GX2PixelShader, samplerVarCount) == 0xD0, "pixel");
#endif

/* In a .gsh file: after the file's header and the block's. */
enum { FIRST_HEAD = 64 };
enum { LARGEST_SHADER = 1 << 20, ALIGNMENTS = 4, ORDERS = 2 };
static _Alignas(8) unsigned char files[2][LARGEST_SHADER], placed[LARGEST_SHADER + ALIGNMENTS];
static _Alignas(8) unsigned char memory[32 << 20], output[4 << 20];
#ifdef ONLY_CHIP
static const char *chips[] = {ONLY_CHIP};
#else
static const char *chips[] = {"r600", "rv770", "cypress", "cayman", "latte"};
#endif

static void require(int holds, const char *name, const char *complaint) {
    if (holds) return;
    fprintf(stderr, "%s: %s\n", name, complaint);
    exit(1);
}

static size_t read_file(const char *path, unsigned char *bytes) {
    FILE *file = fopen(path, "rb");
    require(file != NULL, path, "cannot be read");
    size_t size = fread(bytes, 1, LARGEST_SHADER, file);
    fclose(file);
    return size;
}

/* FNV-1a. */
static unsigned long long hash(const unsigned char *bytes, size_t size) {
    unsigned long long sum = 0xCBF29CE484222325;
    while (size--) sum = (sum ^ *bytes++) * 0x100000001B3;
    return sum;
}

/* The hash of the output, or the refusal. */
static void describe(const kiln_report *report, char text[256]) {
    if (!kiln_report_text(report, text, 256)) sprintf(text, "= %016llx", hash(output, (size_t)report->written));
}

static void compile(const char *path) {
    size_t size = read_file(path, files[0]);
    kiln_target target = KILN_INIT(kiln_target);
    const char *chip = chips[hash(files[0], size) % (sizeof chips / sizeof *chips)];
    target.chip = kiln_chip_named(chip);
    char first[256], text[256];
    size_t orders = strstr(path, ".spv") ? ORDERS : 1; /* Binary IR and text have only one. */
    kiln_glsl glsl = KILN_INIT(kiln_glsl);
    kiln_options options = KILN_INIT(kiln_options);
    glsl.stage = strstr(path, ".frag") ? KILN_STAGE_FRAGMENT : KILN_STAGE_VERTEX;
    glsl.name = path;
    if (orders == 1 && !strstr(path, ".ir")) options.glsl = &glsl;
    for (size_t variant = 0; variant < orders * ALIGNMENTS; variant++) {
        size_t shift = variant % ALIGNMENTS, swap = variant < ALIGNMENTS ? 0 : 3;
        for (size_t at = 0; at < size; at++) placed[shift + at] = files[0][at ^ swap];
        kiln_program program = KILN_INIT(kiln_program);
        kiln_report report = KILN_INIT(kiln_report);
        if (kiln_compile(placed + shift, size, memory + variant, sizeof memory - 2 * variant, &options, &target, &program, &report) == KILN_OK)
            kiln_program_store(&program, output, sizeof output, &report);
        describe(&report, variant ? text : first);
        require(!variant || !strcmp(first, text), path, "the byte order or the alignment changed the result");
    }
    printf("%s %s %s\n", path, chip, first);
}

static int is_word_at(const unsigned char *file, size_t at, uint32_t word) {
    return ((uint32_t)file[at] << 24 | (uint32_t)file[at + 1] << 16 | (uint32_t)file[at + 2] << 8 | file[at + 3]) == word;
}

/* What a vertex and a pixel shader both have. Each starts with its registers. */
#define PRINT_SHADER(path, it) do { \
    require((uintptr_t)it->program % 256 == 0, path, "the code is not aligned"); \
    printf(" mode %u, code %016llx, registers", it->mode, hash(it->program, it->size)); \
    for (size_t word = 0; word < sizeof it->regs / 4; word++) printf(" %x", ((const uint32_t *)it)[word]); \
    EACH(it, uniformBlock) printf("\n  block %s %u %u", at->name, at->offset, at->size); \
    EACH(it, uniformVar) printf("\n  uniform %s %u %u %u %d", at->name, at->type, at->count, at->offset, at->block); \
    EACH(it, samplerVar) printf("\n  sampler %s %u %u", at->name, at->type, at->location); \
    EACH(it, loopVar) printf("\n  loop %u %x", at->offset, at->value); \
    printf("\n"); \
} while (0)
#define EACH(it, table) for (__typeof__(&*it->table##s) at = it->table##s; at < it->table##s + it->table##Count; at++)

static void link_pair(const char *vertex_path, const char *fragment_path, uint32_t flags) {
    kiln_gx2_input vertex = {files[0], read_file(vertex_path, files[0]), NULL};
    kiln_gx2_input fragment = {files[1], read_file(fragment_path, files[1]), NULL};
    kiln_target target = KILN_INIT(kiln_target);
    target.chip = KILN_CHIP_LATTE;
    target.flags = flags;
    kiln_report report = KILN_INIT(kiln_report);
    char text[256];
    kiln_gx2_write_gsh(&vertex, &fragment, memory, sizeof memory, &target, output, sizeof output, &report);
    describe(&report, text);
    printf("%s gsh %s\n", vertex_path, text);
    if (report.status != KILN_OK) return;

    size_t half = sizeof output / 2;
    kiln_gx2_shaders shaders = KILN_INIT(kiln_gx2_shaders);
    kiln_gx2_compile(&vertex, &fragment, memory, sizeof memory, &target, output + half + 1, half - 1, &shaders, &report);
    require(report.status == KILN_OK, vertex_path, "it makes a file, but no structures");
    const GX2VertexShader *vs = shaders.vertex;
    const GX2PixelShader *ps = shaders.pixel;
    for (size_t word = 0; word < sizeof vs->regs / 4; word++)
        require(is_word_at(output, FIRST_HEAD + 4 * word, ((const uint32_t *)vs)[word]), vertex_path, "the file has other registers");
    PRINT_SHADER(vertex_path, vs);
    EACH(vs, attribVar) printf("  attribute %s %u %u %u\n", at->name, at->type, at->count, at->location);
    PRINT_SHADER(fragment_path, ps);
}

#ifndef ONLY_CHIP
/* Loads the cache `from`, unless that is empty, compiles each shader through it, saves it, and prints the misses. */
static int use_cache(const char *from, const char *to) {
    static unsigned char cache_memory[8 << 20];
    kiln_cache *cache;
    kiln_report report = KILN_INIT(kiln_report);
    kiln_status status = kiln_cache_init(cache_memory, sizeof cache_memory, NULL, &cache, NULL);
    if (*from && status == KILN_OK) status = kiln_cache_load(cache, files[1], read_file(from, files[1]), NULL);
    require(status == KILN_OK, from, "the cache does not load");
    char path[4096], text[256];
    while (fgets(path, sizeof path, stdin)) {
        kiln_program program = KILN_INIT(kiln_program);
        size_t size = read_file(strtok(path, "\n"), files[0]);
        if (kiln_cache_compile(cache, files[0], size, memory, sizeof memory, NULL, NULL, &program, &report) == KILN_OK)
            kiln_program_store(&program, output, sizeof output, &report);
        describe(&report, text);
        printf("%s %s\n", path, text);
    }
    kiln_cache_counts counts = KILN_INIT(kiln_cache_counts);
    kiln_cache_count(cache, &counts);
    printf("%u misses\n", (unsigned)counts.misses);
    require(kiln_cache_save(cache, output, sizeof output, &report) == KILN_OK, to, "the cache is too large");
    FILE *file = fopen(to, "wb");
    require(file && fwrite(output, (size_t)report.written, 1, file) && !fclose(file), to, "cannot be written");
    return 0;
}
#endif

int main(int argc, char **argv) {
#ifndef ONLY_CHIP
    if (argc == 3) return use_cache(argv[1], argv[2]);
#endif
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        const char *first = strtok(line, ",\n"), *second = strtok(NULL, "\n");
        if (second) {
            link_pair(first, second, 0);
            link_pair(first, second, KILN_UNIFORM_REGISTERS);
        } else {
            compile(first);
        }
    }
    return 0;
}
