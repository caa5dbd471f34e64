/* Times a cache hit against a compile, for Cypress: cache-cost FILE.spv...
 *
 * Each time is the least of many calls. Shaders that are refused are left out.
 */
#define _POSIX_C_SOURCE 199309L
#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CALLS = 30, BYTES = 8 << 20, MOST_SHADERS = 4096 };

static char spirv[BYTES], memory[BYTES], store[BYTES];

/* In microseconds, or 0 for a refusal. */
static double least_time(kiln_cache *cache, size_t size) {
    double least = 0;
    for (int call = 0; call < CALLS; call++) {
        kiln_program program = KILN_INIT(kiln_program);
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        kiln_status status = cache ? kiln_cache_compile(cache, spirv, size, memory, BYTES, NULL, NULL, &program, NULL)
                                   : kiln_compile(spirv, size, memory, BYTES, NULL, NULL, &program, NULL);
        clock_gettime(CLOCK_MONOTONIC, &end);
        if (status != KILN_OK) return 0;
        double time = 1e6 * (double)(end.tv_sec - start.tv_sec) + 1e-3 * (double)(end.tv_nsec - start.tv_nsec);
        if (call == 0 || time < least) least = time;
    }
    return least;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

int main(int argc, char **argv) {
    static double compiles[MOST_SHADERS], hits[MOST_SHADERS], ratios[MOST_SHADERS];
    kiln_cache *cache;
    size_t count = 0;
    if (kiln_cache_init(store, BYTES, NULL, &cache, NULL) != KILN_OK) return 1;
    for (int arg = 1; arg < argc && count < MOST_SHADERS; arg++) {
        FILE *file = fopen(argv[arg], "rb");
        if (!file) return perror(argv[arg]), 1;
        size_t size = fread(spirv, 1, BYTES, file);
        fclose(file);
        if ((compiles[count] = least_time(NULL, size)) == 0) continue;
        hits[count] = least_time(cache, size);
        ratios[count] = compiles[count] / hits[count];
        count++;
    }
    printf("medians of %zu shaders: a compile %.1f us, a hit %.1f us, their ratio %.1f\n", count,
           median(compiles, count), median(hits, count), median(ratios, count));
    return count == 0;
}
