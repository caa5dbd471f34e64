#version 450
#extension GL_ARB_shader_atomic_counter_ops : require
layout(local_size_x = 1) in;
layout(binding = 0, offset = 0) uniform atomic_uint first;
layout(binding = 0, offset = 4) uniform atomic_uint second;
layout(binding = 0, offset = 8) uniform atomic_uint third;
layout(std430, binding = 4) buffer Results { uint results[]; };

void main() {
    uint at = 16u * gl_WorkGroupID.x, number = 77u + gl_WorkGroupID.x;
    results[at] = atomicCounterIncrement(first);
    results[at + 1u] = atomicCounterDecrement(second);
    results[at + 2u] = atomicCounter(third);
    results[at + 3u] = atomicCounterAddARB(first, number);
    results[at + 4u] = atomicCounterSubtractARB(second, number);
    results[at + 5u] = atomicCounterMinARB(third, number);
    results[at + 6u] = atomicCounterMaxARB(first, number);
    results[at + 7u] = atomicCounterAndARB(second, number);
    results[at + 8u] = atomicCounterOrARB(third, number);
    results[at + 9u] = atomicCounterXorARB(first, number);
    results[at + 10u] = atomicCounterExchangeARB(second, number);
}
