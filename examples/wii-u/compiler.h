/* What the two versions of the calls share. */
#include <kiln.h>
#include <stdbool.h>

#include "CafeGLSLCompiler.h"

#define CAFE_LOOSE_BLOCK "__cafe_loose_uniforms"

/* A member that both kinds of shader have. */
#define CAFE_MEMBER(shader, member) \
    (*((shader)->stage == KILN_STAGE_VERTEX ? &((GX2VertexShader *)(shader)->made)->member \
                                            : &((GX2PixelShader *)(shader)->made)->member))

typedef struct {
    /* KILN_STAGE_VERTEX or KILN_STAGE_FRAGMENT. */
    uint32_t stage;
    const char *source;
    /* Its structure, which starts the one allocation that holds all of it; or NULL. */
    void *made;
} cafe_shader;

typedef struct {
    /* One shader, or a vertex and a pixel shader. */
    cafe_shader shaders[2];
    int count;
    bool may_use_registers, may_use_blocks, prints_code;
    /* The slot of the block of loose uniforms. */
    uint32_t loose_slot;
    char *log;
    int log_size, log_length;
} cafe_job;

/* Makes all the shaders, in one mode, or none. */
bool cafe_compile(cafe_job *job);
/* Adds to the log what fits. */
void cafe_log(cafe_job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));
