// A round glow.
#version 450

layout(location = 0) in vec2 offset;
layout(location = 1) in float brightness;
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(1.0, 0.6, 0.2, 1.0) * brightness * max(1.0 - dot(offset, offset), 0.0);
}
