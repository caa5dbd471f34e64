#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 shade;
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        shade = shades[i];
        gl_PrimitiveID = 3 * gl_PrimitiveIDIn + 1;
        EmitVertex();
    }
}
