// Arrays of blocks for the patch and for each vertex, which each invocation writes a part of.
#version 450
layout(vertices = 2) out;
#ifdef PLAIN
layout(location = 0) in float weight0[];
layout(location = 1) in ivec2 cell0[];
layout(location = 2) in float weight1[];
layout(location = 3) in ivec2 cell1[];
layout(location = 0) patch out vec2 bend0;
layout(location = 1) patch out int side0;
layout(location = 2) patch out vec2 bend1;
layout(location = 3) patch out int side1;
layout(location = 4) out float sum0[];
layout(location = 5) out float sum1[];
#else
layout(location = 0) in Corner { float weight; ivec2 cell; } corners[][2];
layout(location = 0) patch out Edge { vec2 bend; int side; } edges[2];
layout(location = 4) out Total { float sum; } totals[][2];
#endif

void main() {
    int i = gl_InvocationID;
#ifdef PLAIN
    if (i == 0) bend0 = vec2(weight0[1], 3), side0 = cell1[0].x, sum0[gl_InvocationID] = 1.0;
    if (i == 1) bend1 = vec2(weight1[0], 3), side1 = cell0[1].y, sum1[gl_InvocationID] = 1.0;
    barrier();
    if (i == 0) sum1[gl_InvocationID] = bend1.x;
    if (i == 1) sum0[gl_InvocationID] = bend0.x;
#else
    edges[i].bend = vec2(corners[1 - i][i].weight, 3);
    edges[i].side = corners[i][1 - i].cell[i];
    totals[gl_InvocationID][i].sum = 1.0;
    barrier();
    totals[gl_InvocationID][1 - i].sum = edges[1 - i].bend.x;
#endif
}
