#version 450
layout(vertices = 3) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 corners[];
void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    corners[gl_InvocationID] = shades[gl_InvocationID];
    for (int side = 0; side < 4; side++)
        gl_TessLevelOuter[side] = 1.0 + 3.0 * shades[0][side];
    gl_TessLevelInner = float[](2.0 + shades[1].x, 3.0 + shades[1].y);
}
