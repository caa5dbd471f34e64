#version 450
layout(vertices = 3) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 corners[];
void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    corners[gl_InvocationID] = shades[gl_InvocationID];
    gl_TessLevelOuter[gl_InvocationID] = 1.0 + shades[gl_InvocationID].x;
    gl_TessLevelInner[gl_InvocationID % 2] = 2.0 + shades[0].y;
}
