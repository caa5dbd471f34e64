#version 450
// keeps: ControlBarrier [2, 2, 4104]
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(vertices = 3) out;
layout(location = 0) in float given[];
layout(location = 0) out float own[];
layout(location = 1) patch out float sum;

void main() {
    own[gl_InvocationID] = given[gl_InvocationID];
    barrier();
    sum = own[0] + own[1] + own[2];
}
