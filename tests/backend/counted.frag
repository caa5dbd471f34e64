#version 460

layout(binding = 0, offset = 4) uniform atomic_uint one;
layout(binding = 0, offset = 16) uniform atomic_uint many[3];
layout(location = 0) flat in int index;
layout(location = 0) out uvec4 result;

void main() {
    result.x = atomicCounterIncrement(one);
    result.y = atomicCounterDecrement(many[index]);
    result.z = atomicCounter(one);
    result.w = atomicCounterMax(many[0], 15);
}
