// Counts values into sixteen bins: shared memory, barriers and atomic operations.
#version 450

layout(local_size_x = 16) in;

layout(set = 0, binding = 0) readonly buffer Values {
    uint values[];
};
layout(set = 0, binding = 1) buffer Histogram {
    uint largest;
    uint bins[16];
};

shared uint local_bins[16];

void main() {
    uint lane = gl_LocalInvocationIndex;
    local_bins[lane] = 0;
    barrier();
    if (gl_GlobalInvocationID.x < values.length()) {
        uint value = values[gl_GlobalInvocationID.x];
        atomicAdd(local_bins[value % 16], 1);
        atomicMax(largest, value);
    }
    barrier();
    atomicAdd(bins[lane], local_bins[lane]);
}
