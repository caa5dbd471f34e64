#version 450
#extension GL_ARB_shader_atomic_counter_ops : require
layout(local_size_x = 8) in;
layout(binding = 0, offset = 0) uniform atomic_uint total;
layout(binding = 0, offset = 4) uniform atomic_uint bins[4];
layout(std140, binding = 0) uniform Choice { uint which; };

void main() {
    atomicCounterIncrement(bins[which + gl_WorkGroupID.x]);
    if (gl_LocalInvocationID.x < 3u) {
        atomicCounterAddARB(total, gl_LocalInvocationID.x);
    }
}
