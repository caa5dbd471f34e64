#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform sampler3D volume;
layout(binding = 2) uniform sampler1DArray rows;

void main() {
    colour = texture(plane, at.xy * 3.0, at.z) + textureLod(volume, at.xyz, at.w * 2.0);
    colour += textureGrad(plane, at.xy, at.zw * 0.2, at.wz * 0.1) + textureOffset(plane, at.zw, ivec2(-3, 2));
    colour += texture(rows, vec2(at.x, at.y * 2.0)) + textureProj(plane, at.xyz);
}
