#version 450
// keeps: MIN_LOD
#extension GL_ARB_sparse_texture_clamp : require
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform samplerCube cube;
layout(location = 0) in vec3 place;
layout(location = 0) out vec4 colours[4];

void main() {
    colours[0] = textureClampARB(plain, place.xy, 1.5 + place.z);
    colours[1] = textureClampARB(plain, place.xy, place.z, 2.5);
    colours[2] = textureGradClampARB(plain, place.xy, vec2(0.01, 0.0), vec2(0.0, 0.02), 2.0);
    colours[3] = textureClampARB(cube, place, 1.0);
}
