// What version 2 adds to a stored program: shading for each sample, and an uncached binding.
#version 450

layout(location = 0) sample in vec2 place;
layout(binding = 0) uniform Tint { vec2 tint; };
layout(binding = 1) volatile readonly buffer Live { vec2 live; };
layout(binding = 2) readonly buffer Fixed { vec2 scale; };
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(place * scale, tint + live);
}
