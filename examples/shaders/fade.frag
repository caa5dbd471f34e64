// Fades a texel towards a level, step by step. docs/walk-through.md follows it through the compiler.
#version 450
layout(binding = 0) uniform Fade { int steps; float lift; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out float shade;

void main() {
    float level = texture(image, uv).r;
    for (int i = 0; i < steps; i++)
        level = level * 0.75 + lift;
    shade = level;
}
