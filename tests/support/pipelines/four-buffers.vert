#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 colour;
layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 shade;
layout(location = 1, xfb_buffer = 1, xfb_offset = 8, xfb_stride = 32) out vec3 normal;
layout(location = 2, xfb_buffer = 2, xfb_offset = 0) flat out ivec2 cell;
layout(location = 3, xfb_buffer = 3, xfb_offset = 4) out float weights[3];
void main() {
    gl_Position = position;
    shade = colour;
    normal = position.zyx + colour.xyz;
    cell = ivec2(position.xy * 100.0);
    weights = float[](colour.w, position.x * colour.y, 7.0);
}
