#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform usampler2D numbers;
layout(binding = 2) uniform sampler2DShadow depths;

void main() {
    colour = textureGather(plane, at.xy, 2) + textureGatherOffset(plane, at.zw, ivec2(at.xy * 4.0) - 2);
    colour += vec4(textureGather(numbers, at.yz)) + textureGather(depths, at.xw, at.y);
}
