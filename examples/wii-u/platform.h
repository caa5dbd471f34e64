/* The lock round a compile, and the flush that lets the GPU see new code. */
#if defined(__WUT__) || defined(__WIIU__)
#include <coreinit/mutex.h>
#include <gx2/mem.h>

static OSMutex mutex;

/* It runs before a program's own constructors, which may compile. */
__attribute__((constructor(101))) static void make_mutex(void) { OSInitMutex(&mutex); }
static void lock(void) { OSLockMutex(&mutex); }
static void unlock(void) { OSUnlockMutex(&mutex); }
static void flush_code(void *code, uint32_t size) { GX2Invalidate(GX2_INVALIDATE_MODE_CPU_SHADER, code, size); }

#else
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

/* Off the console, a program that stands in for GX2 may define it. */
void GX2Invalidate(uint32_t mode, void *buffer, uint32_t size) __attribute__((weak));

static void flush_code(void *code, uint32_t size) {
    enum { CPU_SHADER = 0x48 };
    if (GX2Invalidate) GX2Invalidate(CPU_SHADER, code, size);
}

#endif
