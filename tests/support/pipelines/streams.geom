#version 450
layout(points) in;
layout(points, max_vertices = 7) out;
layout(location = 0) in vec4 shades[];
layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 shade;
layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 0) out vec2 second;
layout(location = 2, stream = 2, xfb_buffer = 3, xfb_offset = 4) out float third;
layout(location = 3, stream = 3, xfb_buffer = 2, xfb_offset = 0) out vec3 fourth;
void main() {
    for (int i = 0; i < 2; i++) {
        gl_Position = gl_in[0].gl_Position;
        shade = shades[0] + float(i);
        EmitStreamVertex(0);
        second = shades[0].xy * float(i + 2);
        EmitStreamVertex(1);
        if (shades[0][i] > 0.5) {
            third = shades[0].z;
            EmitStreamVertex(2);
        }
    }
    fourth = shades[0].wzy;
    EmitStreamVertex(3);
    EndStreamPrimitive(3);
}
