// Makes each point a square that faces the eye.
#version 450

layout(points) in;
layout(triangle_strip, max_vertices = 4) out;

layout(location = 0) in float strength[];
layout(location = 0) out vec2 offset;
layout(location = 1) out float brightness;

layout(binding = 1) uniform Size {
    vec2 half_size;
};

void main() {
    for (int corner = 0; corner < 4; corner++) {
        offset = vec2(corner & 1, corner >> 1) * 2.0 - 1.0;
        brightness = strength[0];
        gl_Position = gl_in[0].gl_Position + vec4(offset * half_size, 0.0, 0.0);
        EmitVertex();
    }
    EndPrimitive();
}
