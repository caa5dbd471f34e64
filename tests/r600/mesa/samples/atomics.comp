#version 450
layout(local_size_x = 70) in;
layout(binding = 0) buffer Counters { uint counters[]; };
layout(binding = 1) buffer Earlier { uint earlier[]; };

void main() {
    uint own = gl_GlobalInvocationID.x;
    uint old = atomicAdd(counters[own], own);
    old += 3u * atomicCompSwap(counters[own + 200u], 1u, own);
    earlier[own] = old + 5u * atomicMax(counters[own + 400u], own & 3u);
}
