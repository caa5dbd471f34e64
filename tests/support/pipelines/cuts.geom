#version 450
layout(lines) in;
layout(line_strip, max_vertices = 4) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 shade;
void main() {
    for (int i = 0; i < 2; i++) {
        gl_Position = gl_in[i].gl_Position;
        shade = shades[i];
        EmitVertex();
    }
    EndPrimitive();
    for (int i = 0; i < 2; i++) {
        gl_Position = gl_in[1 - i].gl_Position;
        shade = shades[i].wzyx;
        EmitVertex();
    }
}
