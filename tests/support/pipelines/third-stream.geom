#version 450
layout(points) in;
layout(points, max_vertices = 2) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 shade;
layout(location = 1, stream = 2, xfb_buffer = 1, xfb_offset = 0) out vec2 third;
void main() {
    gl_Position = gl_in[0].gl_Position;
    shade = shades[0];
    EmitStreamVertex(0);
    third = shades[0].zx;
    EmitStreamVertex(2);
}
