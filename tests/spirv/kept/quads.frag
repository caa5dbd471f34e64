#version 450
// keeps: GroupNonUniformQuadSwap; GroupNonUniformQuadBroadcast
// refused: a subgroup operation on a quad
#extension GL_KHR_shader_subgroup_quad : require
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(subgroupQuadSwapDiagonal(place), subgroupQuadBroadcast(place, 1));
}
