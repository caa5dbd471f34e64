// Sums each workgroup's values in a tree: a barrier inside a loop.
#version 450

layout(local_size_x = 128) in;

layout(set = 0, binding = 0) readonly buffer Values {
    uint values[];
};
layout(set = 0, binding = 1) buffer Sums {
    uint groups;
    uint sums[];
};

shared uint partial[128];

void main() {
    uint lane = gl_LocalInvocationID.x;
    partial[lane] = gl_GlobalInvocationID.x < values.length() ? values[gl_GlobalInvocationID.x] : 0;
    for (uint reach = 64; reach > 0; reach /= 2) {
        barrier();
        if (lane < reach) {
            partial[lane] += partial[lane + reach];
        }
    }
    if (lane == 0) {
        sums[gl_WorkGroupID.x] = partial[0];
        groups = gl_NumWorkGroups.x;
    }
}
