// Every kind of texture instruction and operand.
#version 450
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler2DShadow shadow;
layout(binding = 2) uniform samplerCube cube;
layout(binding = 3) uniform isampler2DArray layers;
layout(binding = 4) uniform texture2D separate[2];
layout(binding = 5) uniform sampler how;
layout(binding = 6) uniform sampler3D volume;
layout(binding = 7) uniform usampler1D line;
layout(binding = 8) uniform Choice { int which; };
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 color[3];

vec4 apart(texture2D image, sampler state) { return texture(sampler2D(image, state), p.xy); }

void main() {
    vec4 q = abs(p) + 0.5;
    color[0] = texture(plain, p.xy, 0.5) + textureProj(plain, q) + textureLodOffset(plain, p.xy, 1.0, ivec2(1, -2))
        + textureGrad(plain, p.xy, p.zw, p.wz) + texelFetch(plain, ivec2(which & 1, 0), 0) + texture(cube, q.xyz)
        + texture(shadow, p.xyz) + textureProjLod(shadow, q, 0.0) + texture(volume, p.xyz);
    color[1] = textureGather(plain, p.xy, 2) + textureGather(shadow, p.xy, p.z) + apart(separate[which & 1], how)
        + textureGatherOffsets(plain, p.xy, ivec2[](ivec2(0, 1), ivec2(1, 0), ivec2(-1, 0), ivec2(2, 2)));
    color[2] = vec4(texture(layers, p.xyz)) + vec4(textureLod(line, p.x, 0.0)) + vec4(textureSize(layers, 0), textureQueryLevels(cube))
        + vec4(textureQueryLod(plain, p.xy), dFdxFine(p.x), fwidth(p.y));
}
