#version 450
// keeps: SubgroupBallotKHR; SubgroupReadInvocationKHR; SubgroupFirstInvocationKHR; SubgroupAllKHR; SubgroupAllEqualKHR
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_ARB_shader_ballot : require
#extension GL_ARB_shader_group_vote : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint lane; uint given[16]; uvec4 made[16]; };

void main() {
    uint at = gl_GlobalInvocationID.x, n = given[at];
    made[at] = uvec4(ballotARB(n > 0) >> lane, readInvocationARB(n, lane % gl_SubGroupSizeARB), readFirstInvocationARB(at),
                     uint(allInvocationsARB(n < 2)) + 2 * uint(allInvocationsEqualARB(n == 1)));
}
