// Outputs of each vertex and of the patch, read back after a barrier.
#version 450
layout(vertices = 3) out;
layout(location = 0) in vec3 normal[];
layout(location = 0) out vec3 copied[];
layout(location = 1) patch out vec3 sums[2];

void main() {
    copied[gl_InvocationID] = normal[gl_InvocationID];
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    gl_TessLevelOuter[gl_InvocationID] = 2.0;
    barrier();
    if (gl_InvocationID < 2) sums[gl_InvocationID] = copied[0] + copied[gl_InvocationID + 1];
    if (gl_InvocationID == 0) gl_TessLevelInner[0] = float(gl_PatchVerticesIn);
}
