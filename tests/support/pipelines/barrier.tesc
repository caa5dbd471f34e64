#version 450
layout(vertices = 4) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 corners[];
layout(location = 1) patch out vec4 sum;
void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID % 3].gl_Position;
    corners[gl_InvocationID] = shades[gl_InvocationID % 3] * float(gl_InvocationID + 1);
    barrier();
    if (gl_InvocationID == 3) {
        sum = corners[0] + corners[1] + corners[2];
        gl_TessLevelOuter = float[](corners[0].x, corners[1].y, corners[2].z, corners[3].w);
        gl_TessLevelInner = float[](2.0, 3.0);
    }
}
