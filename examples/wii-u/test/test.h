/* A program that knows only CafeGLSL's calls. common.c has what holds for both versions. */
#include <CafeGLSLCompiler.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) check(holds, #holds, __FILE__, __LINE__)
#define LOG info_log, sizeof info_log, GLSL_COMPILER_FLAG_NONE
/* The entry of that name in a shader's table, such as `uniformVar`, or NULL. */
#define FIND(shader, table, name) \
    ((__typeof__((shader)->table##s))find((shader)->table##s, (shader)->table##Count, sizeof *(shader)->table##s, name))

extern char info_log[1024];
extern const char VERTEX[], PIXEL[], WITH_BLOCK[];

void check(bool holds, const char *text, const char *file, int line);
void *find(void *entries, uint32_t count, size_t size, const char *name);
bool says(const char *part);
/* The semantic id of a vertex shader's parameter, or of a pixel shader's input. */
uint32_t output_id(const GX2VertexShader *shader, int parameter);
uint32_t input_id(const GX2PixelShader *shader, int input);

/* Each version's file has these. The first two are for block mode. */
GX2VertexShader *vertex_shader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags);
GX2PixelShader *pixel_shader(const char *source, char *log, int log_size, GLSL_COMPILER_FLAG flags);
void test_version(void);
