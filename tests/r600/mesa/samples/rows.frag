#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler1DArray rows;

void main() {
    colour = vec4(textureQueryLod(rows, at.x * 40.0), textureSize(rows, 2)) + texelFetch(rows, ivec2(at.xy * 3.0), 0);
}
