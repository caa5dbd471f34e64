#version 450
layout(local_size_x = 4) in;
layout(std430, binding = 4) buffer Data { uint total; uint source[8]; uint results[]; } buffers[3];

void main() {
    uint which = gl_WorkGroupID.x + 1u, lane = gl_LocalInvocationID.x;
    buffers[which].results[lane] = buffers[which - 1u].source[lane] + 5u;
    atomicAdd(buffers[which].total, lane);
    buffers[which].results[8u + lane] = atomicExchange(buffers[which].results[4u + lane], 9u);
}
