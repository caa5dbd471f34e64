#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 shade;
out float gl_ClipDistance[5];
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        shade = shades[i];
        gl_ClipDistance[0] = shades[i].x;
        gl_ClipDistance[4] = shades[i].y - 0.5;
        for (int plane = 1; plane < 4; plane++)
            gl_ClipDistance[plane] = float(plane);
        EmitVertex();
    }
}
