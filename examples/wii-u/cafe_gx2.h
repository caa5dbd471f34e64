/* GX2's shader structures: wut's on the console, and the same for any other machine. */
#ifndef KILN_CAFE_GX2_H
#define KILN_CAFE_GX2_H

#include <stdint.h>

#if defined(__WUT__) || defined(__WIIU__)
#include <gx2/shaders.h>
#else

typedef enum GX2ShaderMode {
    GX2_SHADER_MODE_UNIFORM_REGISTER,
    GX2_SHADER_MODE_UNIFORM_BLOCK,
    GX2_SHADER_MODE_GEOMETRY_SHADER,
    GX2_SHADER_MODE_COMPUTE_SHADER
} GX2ShaderMode;

/* A block's `offset` is its slot. */
typedef struct GX2UniformBlock { const char *name; uint32_t offset, size; } GX2UniformBlock;
/* `offset` counts words, and `block` is a place in the table of blocks, or -1. */
typedef struct GX2UniformVar { const char *name; uint32_t type, count, offset; int32_t block; } GX2UniformVar;
typedef struct GX2UniformInitialValue { float value[4]; uint32_t offset; } GX2UniformInitialValue;
typedef struct GX2LoopVar { uint32_t offset, value; } GX2LoopVar;
typedef struct GX2SamplerVar { const char *name; uint32_t type, location; } GX2SamplerVar;
typedef struct GX2AttribVar { const char *name; uint32_t type, count, location; } GX2AttribVar;
typedef struct GX2RBuffer { uint32_t flags, elemSize, elemCount; void *buffer; } GX2RBuffer;

/* These are no struct of their own, which a 64-bit machine would pad. */
#define KILN_GX2_CODE_AND_TABLES \
    uint32_t size; void *program; GX2ShaderMode mode; \
    uint32_t uniformBlockCount; GX2UniformBlock *uniformBlocks; \
    uint32_t uniformVarCount; GX2UniformVar *uniformVars; \
    uint32_t initialValueCount; GX2UniformInitialValue *initialValues; \
    uint32_t loopVarCount; GX2LoopVar *loopVars; \
    uint32_t samplerVarCount; GX2SamplerVar *samplerVars

typedef struct GX2VertexShader {
    struct {
        uint32_t sq_pgm_resources_vs, vgt_primitiveid_en, spi_vs_out_config, num_spi_vs_out_id, spi_vs_out_id[10];
        uint32_t pa_cl_vs_out_cntl, sq_vtx_semantic_clear, num_sq_vtx_semantic, sq_vtx_semantic[32];
        uint32_t vgt_strmout_buffer_en, vgt_vertex_reuse_block_cntl, vgt_hos_reuse_depth;
    } regs;
    KILN_GX2_CODE_AND_TABLES;
    uint32_t attribVarCount;
    GX2AttribVar *attribVars;
    uint32_t ringItemsize;
    int32_t hasStreamOut;
    uint32_t streamOutStride[4];
    GX2RBuffer gx2rBuffer;
} GX2VertexShader;

typedef struct GX2PixelShader {
    struct {
        uint32_t sq_pgm_resources_ps, sq_pgm_exports_ps, spi_ps_in_control_0, spi_ps_in_control_1;
        uint32_t num_spi_ps_input_cntl, spi_ps_input_cntls[32];
        uint32_t cb_shader_mask, cb_shader_control, db_shader_control, spi_input_z;
    } regs;
    KILN_GX2_CODE_AND_TABLES;
    GX2RBuffer gx2rBuffer;
} GX2PixelShader;

#endif
#endif
