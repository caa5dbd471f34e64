#version 450
#extension GL_ARB_shader_atomic_counter_ops : require
layout(local_size_x = 1) in;
layout(binding = 0, offset = 0) uniform atomic_uint counter;
layout(std430, binding = 4) buffer Results { uint results[]; };

void main() {
    uint at = 4u * gl_WorkGroupID.x, number = 77u + gl_WorkGroupID.x;
    results[at] = atomicCounterExchangeARB(counter, number);
    results[at + 1u] = atomicCounterCompSwapARB(counter, 5u, 6u);
    results[at + 2u] = atomicCounterCompSwapARB(counter, number, 9u);
}
