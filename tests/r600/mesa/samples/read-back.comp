#version 450
layout(local_size_x = 70) in;
layout(binding = 0) coherent buffer Words { uint words[]; };
layout(binding = 1) buffer Results { uint results[]; };

void main() {
    uint own = gl_LocalInvocationID.x, first = 70u * gl_WorkGroupID.x;
    words[first + own] = 3u * own;
    memoryBarrierBuffer();
    barrier();
    results[first + own] = words[first + 69u - own];
}
