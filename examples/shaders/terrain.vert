// Hands on the corners of a terrain's patches.
#version 450

layout(location = 0) in vec3 place;
layout(location = 1) in vec3 up;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 normal;

void main() {
    gl_Position = vec4(place, 1.0);
    uv = place.xz / 1024.0;
    normal = up;
}
