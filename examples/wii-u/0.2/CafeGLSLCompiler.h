/* The calls of CafeGLSL 0.2, on shaderkiln. docs/wii-u.md lists what differs. Any thread may make them.
 * It takes the place of the header that loads glslcompiler.rpl: the compiler is linked in. */
#ifndef KILN_CAFE_GLSL_H
#define KILN_CAFE_GLSL_H

#include <stdbool.h>

#include "cafe_gx2.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum GLSL_COMPILER_FLAG {
    GLSL_COMPILER_FLAG_NONE = 0,
    GLSL_COMPILER_FLAG_GENERATE_DISASSEMBLY = 1,
    GLSL_COMPILER_FLAG_PRINT_DISASSEMBLY_TO_STDERR = 1
} GLSL_COMPILER_FLAG;

/* They are counted. The last Destroy frees the working memory; shaders outlive it. */
void InitGLSLCompiler(void);
void DestroyGLSLCompiler(void);
const char *GetGLSLCompilerVersion(void);

/* Each gives a shader for GX2_SHADER_MODE_UNIFORM_BLOCK, or NULL. Loose uniforms are in block 15, and `uniformVars` lists
 * only them, with offsets in bytes. `log` may be NULL. It gets as much as fits `log_size` with a NUL. */
GX2VertexShader *CompileVertexShader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags);
GX2PixelShader *CompilePixelShader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags);

/* Each frees a shader with its tables, names and code, and takes NULL. */
void FreeVertexShader(GX2VertexShader *shader);
void FreePixelShader(GX2PixelShader *shader);

static inline bool GLSL_Init(void) {
    InitGLSLCompiler();
    return true;
}

static inline bool GLSL_Shutdown(void) {
    DestroyGLSLCompiler();
    return true;
}

#define GLSL_CompileVertexShader CompileVertexShader
#define GLSL_CompilePixelShader CompilePixelShader
#define GLSL_FreeVertexShader FreeVertexShader
#define GLSL_FreePixelShader FreePixelShader

#ifdef __cplusplus
}
#endif
#endif
