/* GX2's shader structures, as a C compiler lays them out. On the console their sizes are known. */
#include <stddef.h>
#include <stdint.h>

enum { VERTEX_REGISTERS = 52, PIXEL_REGISTERS = 41 };
/* In a .gsh file: after the file's header and the block's. */
enum { FIRST_HEAD = 64 };

struct Block { const char *name; uint32_t location, size; };
struct Uniform { const char *name; uint32_t type, count, offset; int32_t block; };
struct Loop { uint32_t offset, value; };
struct Sampler { const char *name; uint32_t type, location; };
struct Attribute { const char *name; uint32_t type, count, location; };
struct Buffer { uint32_t flags, element_size, elements; void *data; };

/* These are no struct of their own in the two shaders, which would pad them otherwise. */
#define COMMON_FIELDS \
    uint32_t size; const unsigned char *program; uint32_t mode; \
    uint32_t block_count; const struct Block *blocks; \
    uint32_t uniform_count; const struct Uniform *uniforms; \
    uint32_t initial_value_count; const void *initial_values; \
    uint32_t loop_count; const struct Loop *loops; \
    uint32_t sampler_count; const struct Sampler *samplers;

struct Common { COMMON_FIELDS };
#define COMMON_OF(it) { \
    it->size, it->program, it->mode, it->block_count, it->blocks, it->uniform_count, it->uniforms, \
    it->initial_value_count, it->initial_values, it->loop_count, it->loops, it->sampler_count, it->samplers }

struct VertexShader {
    uint32_t registers[VERTEX_REGISTERS];
    COMMON_FIELDS
    uint32_t attribute_count;
    const struct Attribute *attributes;
    uint32_t ring_item_size, has_stream_out, strides[4];
    struct Buffer buffer;
};

struct PixelShader {
    uint32_t registers[PIXEL_REGISTERS];
    COMMON_FIELDS
    struct Buffer buffer;
};

#ifdef __powerpc__
_Static_assert(sizeof(struct VertexShader) == 0x134 && offsetof(struct VertexShader, attribute_count) == 0x104, "vertex");
_Static_assert(sizeof(struct PixelShader) == 0xE8 && offsetof(struct PixelShader, sampler_count) == 0xD0, "pixel");
#endif
