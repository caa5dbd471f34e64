#version 450
layout(lines_adjacency) in;
layout(line_strip, max_vertices = 2) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 shade;
void main() {
    for (int i = 0; i < 2; i++) {
        gl_Position = gl_in[i + 1].gl_Position;
        shade = shades[3 * i];
        EmitVertex();
    }
}
