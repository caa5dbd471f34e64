#version 450
layout(points) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 shade;
void main() {
    if (shades[0].x > 0.6) {
        gl_Position = gl_in[0].gl_Position;
        shade = shades[0];
        EmitVertex();
    }
}
