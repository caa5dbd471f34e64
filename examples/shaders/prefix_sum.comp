// Replaces each workgroup's values with their running sums, in the buffer itself.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 32, local_size_y = 4) in;

layout(set = 0, binding = 0) coherent buffer Values {
    uint values[];
};

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint place = 128 * gl_WorkGroupID.x + lane;
    [[dont_unroll]] for (uint reach = 1; reach < 128; reach *= 2) {
        uint earlier = lane >= reach ? values[place - reach] : 0;
        barrier();
        values[place] += earlier;
        memoryBarrierBuffer();
        barrier();
    }
}
