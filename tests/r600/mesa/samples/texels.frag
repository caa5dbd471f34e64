#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
// Mesa 22 sends every fetch and query from SPIR-V to texture 0, so each sample of them has one texture.
layout(binding = 0) uniform isampler2DArray numbers;

void main() {
    ivec3 whole = ivec3(at.xyz * 3.0);
    colour = vec4(texelFetch(numbers, whole, 1) + 3 * texelFetchOffset(numbers, whole.zyx, 0, ivec2(1, 2)));
    colour += 9.0 * vec4(textureSize(numbers, 1), textureQueryLevels(numbers));
}
