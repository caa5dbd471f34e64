#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 4) out;
layout(location = 0) in vec4 shades[];
layout(location = 0, xfb_buffer = 0, xfb_offset = 4) out vec4 shade;
layout(location = 1, xfb_buffer = 1, xfb_offset = 0) flat out int count;
void main() {
    for (int i = 0; i < 4; i++) {
        gl_Position = gl_in[i % 3].gl_Position;
        shade = shades[i % 3];
        count = i + 10;
        EmitVertex();
    }
}
