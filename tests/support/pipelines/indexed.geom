#version 450
layout(triangles) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 shade;
void main() {
    int chosen = int(2.9 * shades[0].x);
    gl_Position = gl_in[chosen].gl_Position;
    shade = shades[2 - chosen];
    EmitVertex();
}
