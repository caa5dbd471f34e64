/* The calls of CafeGLSL 0.3, on shaderkiln. docs/wii-u.md lists what differs. Any thread may make them. */
#ifndef KILN_CAFE_GLSL_H
#define KILN_CAFE_GLSL_H

#include "cafe_gx2.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum GLSL_COMPILER_FLAG {
    GLSL_COMPILER_FLAG_NONE = 0,
    GLSL_COMPILER_FLAG_GENERATE_DISASSEMBLY = 1,
    GLSL_COMPILER_FLAG_PRINT_DISASSEMBLY_TO_STDERR = 1
} GLSL_COMPILER_FLAG;

/* Where loose uniforms go. AUTO takes the registers, unless the text declares a block or they are over 256 vec4, in which
 * case REGISTER fails. In block mode they are `__cafe_loose_uniforms`, in slot 0. */
typedef enum GLSLCompileMode { GLSL_COMPILE_AUTO, GLSL_COMPILE_REGISTER, GLSL_COMPILE_BLOCK } GLSLCompileMode;

#define GLSL_SHADER_MODE_ERROR ((GX2ShaderMode)-1)

typedef struct GX2ComputeShader GX2ComputeShader;

/* They are counted. The last Destroy frees the working memory; shaders outlive it. */
void InitGLSLCompiler(void);
void DestroyGLSLCompiler(void);
const char *GetGLSLCompilerVersion(void);

/* Each gives the mode for GX2SetShaderMode; or GLSL_SHADER_MODE_ERROR, and NULL for its shaders.
 * `log` may be NULL. It gets as much of the warnings and the error as fits `log_size` with a NUL. */
GX2ShaderMode CompileVertexShader(const char *source, GLSLCompileMode mode, GX2VertexShader **shader, char *log,
                                  int log_size, GLSL_COMPILER_FLAG flags);
GX2ShaderMode CompilePixelShader(const char *source, GLSLCompileMode mode, GX2PixelShader **shader, char *log,
                                 int log_size, GLSL_COMPILER_FLAG flags);
/* The two get one mode, and their varyings meet by name. */
GX2ShaderMode CompileShaderPair(const char *vertex_source, const char *pixel_source, GLSLCompileMode mode,
                                GX2VertexShader **vertex, GX2PixelShader **pixel, char *log, int log_size,
                                GLSL_COMPILER_FLAG flags);
/* It always fails. */
GX2ShaderMode CompileComputeShader(const char *source, GX2ComputeShader **shader, char *log, int log_size,
                                   GLSL_COMPILER_FLAG flags);

/* Each frees a shader with its tables, names and code, and takes NULL. */
void FreeVertexShader(GX2VertexShader *shader);
void FreePixelShader(GX2PixelShader *shader);
void FreeComputeShader(GX2ComputeShader *shader);
void FreeShaders(GX2VertexShader *vertex, GX2PixelShader *pixel);

#ifdef __cplusplus
}
#endif
#endif
