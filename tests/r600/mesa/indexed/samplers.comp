#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform sampler2D planes[3];
layout(std430, binding = 4) buffer Results { vec4 results[]; };

void main() {
    uint which = gl_WorkGroupID.x + 1u;
    vec4 texel = texelFetch(planes[which], ivec2(gl_LocalInvocationID.xy), 0);
    results[gl_GlobalInvocationID.x] = texel + textureLod(planes[which - 1u], texel.xy, 1.0);
}
