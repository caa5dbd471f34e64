#version 450
#extension GL_EXT_scalar_block_layout : require
// The same members in each packing, and in both orders of a matrix.
struct Inner { float a; mat2x3 b; vec2 c[3]; };
struct Outer { vec3 a; Inner b[2]; bool c; double d; };
#define MEMBERS \
    float a; vec3 b; float c; vec2 d; float e[3]; mat3 f; mat4x2 g[2]; Inner h; uint i; dvec3 j; \
    layout(column_major) mat3x2 k; layout(row_major) Outer l; ivec3 m[2][3]; dmat2x3 n; bvec2 o;
layout(set = 1, binding = 2, std140) uniform Wide { MEMBERS } wide;
layout(binding = 3, std140, row_major) uniform WideRows { MEMBERS } wide_rows[2];
layout(binding = 5, std430) buffer Narrow { MEMBERS Inner rest[]; } narrow;
layout(binding = 6, std430, row_major) readonly buffer NarrowRows { MEMBERS } narrow_rows;
layout(binding = 7, scalar) buffer Tight { MEMBERS vec3 rest[]; } tight;
layout(binding = 8, scalar, row_major) uniform TightRows { MEMBERS } tight_rows;
layout(binding = 9, std140, align = 32) uniform Placed {
    float a;
    layout(offset = 68) float b;
    layout(align = 4) float c;
    layout(offset = 132, align = 128) vec2 d[2];
    layout(align = 8) vec3 e;
} placed;
layout(push_constant) uniform Pushed { layout(offset = 8) vec2 a; float b[2]; mat2 c; } pushed;
layout(row_major) buffer;
layout(binding = 10) buffer Defaults { mat3x2 a; float b[2]; } defaults;
layout(local_size_x = 1) in;
void main() {
    narrow.a = wide.a + wide_rows[1].a + narrow_rows.a + tight.a + tight_rows.a + placed.b + pushed.a.x + defaults.b[1];
}
