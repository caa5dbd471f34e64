#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2DShadow plane;
layout(binding = 1) uniform sampler2DArrayShadow planes;
layout(binding = 2) uniform samplerCubeShadow cube;

void main() {
    colour.x = texture(plane, at.xyz);
    colour.y = textureLod(plane, at.xyw, 1.0);
    colour.z = texture(planes, vec4(at.xy, at.z * 2.0, at.w));
    colour.w = texture(cube, vec4(at.xyz - 0.6, at.w));
}
