/* The shader cache. */
#include "test.h"

#include <pthread.h>

enum { THREADS = 8, ROUNDS = 6 };

static kiln_cache *cache_in(buffer memory, const uint8_t *secret) {
    kiln_cache *cache = NULL;
    GIVES(KILN_OK, kiln_cache_init(memory.bytes, memory.size, secret, &cache, &report));
    return cache;
}

static kiln_cache_counts counts_of(kiln_cache *cache) {
    kiln_cache_counts counts = KILN_INIT(kiln_cache_counts);
    CHECK(kiln_cache_count(cache, &counts) == KILN_OK);
    return counts;
}

void test_cache(void) {
    buffer spirv = sample("lit.frag"), store = room(8192), memory = room(ROOM);
    kiln_program wanted = compiled(spirv, NULL, NULL), program = KILN_INIT(kiln_program);
    kiln_binding binding = KILN_INIT(kiln_binding);
    kiln_cache *cache = NULL;
    GIVES(KILN_NO_ROOM, kiln_cache_init(store.bytes, 500, NULL, &cache, &report));
    cache = cache_in(room((size_t)report.try_bytes), NULL);
    cache = cache_in((buffer){store.bytes + 1, store.size - 1}, NULL);
    for (uint64_t hits = 0; hits < 2; hits++) {
        GIVES(KILN_OK,
              kiln_cache_compile(cache, spirv.bytes, spirv.size, memory.bytes, ROOM, NULL, NULL, &program, &report));
        CHECK(same_code(&program, &wanted) && counts_of(cache).hits == hits && counts_of(cache).misses == 1);
        CHECK(program.ir == NULL && kiln_program_binding(&program, 0, &binding) == KILN_OK && binding.variable == 0);
    }
    GIVES(KILN_INVALID_ARGUMENT, kiln_cache_save(cache, store.bytes + 4096, 4096, &report));
    GIVES(KILN_NO_ROOM, kiln_cache_save(cache, NULL, 0, &report));
    buffer saved = room((size_t)report.try_bytes);
    GIVES(KILN_OK, kiln_cache_save(cache, saved.bytes, saved.size, &report));

    cache = cache_in(store, (const uint8_t *)"another driver..");
    GIVES(KILN_OK, kiln_cache_load(cache, saved.bytes, saved.size, &report));
    CHECK(report.written == 0);
    cache = cache_in(store, NULL);
    GIVES(KILN_INVALID_INPUT, kiln_cache_load(cache, spirv.bytes, spirv.size, &report));
    GIVES(KILN_OK, kiln_cache_load(cache, saved.bytes, saved.size, &report));
    GIVES(KILN_OK,
          kiln_cache_compile(cache, spirv.bytes, spirv.size, memory.bytes, ROOM, NULL, NULL, &program, &report));
    CHECK(same_code(&program, &wanted) && counts_of(cache).hits == 1 && counts_of(cache).entries == 1);
}

typedef struct {
    kiln_cache *cache;
    buffer spirv, memory;
    kiln_program wanted;
    int right;
} job;

static void *work(void *argument) {
    job *mine = argument;
    for (int round = 0; round < ROUNDS; round++) {
        kiln_program program = KILN_INIT(kiln_program);
        kiln_status status = kiln_cache_compile(mine->cache, mine->spirv.bytes, mine->spirv.size, mine->memory.bytes,
                                                mine->memory.size, NULL, NULL, &program, NULL);
        mine->right += status == KILN_OK && same_code(&program, &mine->wanted);
    }
    return NULL;
}

void test_cache_threads(void) {
    const char *names[] = {"lit.frag", "lit.vert", "sprite.frag", "waves.vert"};
    kiln_cache *cache = cache_in(room(3072), NULL);
    job jobs[THREADS];
    pthread_t threads[THREADS];
    for (size_t at = 0; at < THREADS; at++) {
        buffer spirv = sample(names[at % COUNT(names)]);
        jobs[at] = (job){cache, spirv, room(ROOM), compiled(spirv, NULL, NULL), 0};
    }
    for (size_t at = 0; at < THREADS; at++) CHECK(pthread_create(&threads[at], NULL, work, &jobs[at]) == 0);
    for (size_t at = 0; at < THREADS; at++) CHECK(pthread_join(threads[at], NULL) == 0 && jobs[at].right == ROUNDS);
    CHECK(counts_of(cache).hits + counts_of(cache).misses == THREADS * ROUNDS);
}
