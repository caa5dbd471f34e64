#version 450
layout(points) in;
layout(line_strip, max_vertices = 129) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) out vec4 shade;
void main() {
    for (int i = 0; i < int(129.0 * shades[0].x); i++) {
        gl_Position = gl_in[0].gl_Position + float(i);
        shade = shades[0] * float(i);
        EmitVertex();
        if (i % 4 == 3)
            EndPrimitive();
    }
}
