#version 450
// keeps: GroupNonUniformElect; GroupNonUniformFAdd 2; GroupNonUniformUMax 3; GroupNonUniformBallotBitCount 1; ShuffleXor
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Given { vec2 floats[16]; int integers[16]; };
struct Results { uvec4 ballot, masks, ids, counts; vec2 sums, least; ivec4 reductions, reads; };
layout(binding = 1) buffer Made { Results results[16]; };

void main() {
    uint at = gl_GlobalInvocationID.x;
    int n = integers[at];
    Results r;
    r.ballot = subgroupBallot(n > 0);
    r.masks = uvec4(gl_SubgroupEqMask.x, gl_SubgroupGeMask.x, gl_SubgroupLtMask.x, gl_SubgroupLeMask.x + gl_SubgroupGtMask.y);
    r.ids = uvec4(gl_SubgroupSize, gl_SubgroupInvocationID, gl_SubgroupID, gl_NumSubgroups);
    r.counts = uvec4(subgroupBallotInclusiveBitCount(r.ballot), subgroupBallotExclusiveBitCount(r.ballot),
                     subgroupBallotFindMSB(r.ballot | 1u), subgroupInverseBallot(r.ballot) != subgroupBallotBitExtract(r.ballot, 0));
    r.sums = subgroupExclusiveAdd(floats[at]);
    r.least = min(subgroupExclusiveMin(floats[at]), 2.0);
    r.reductions = ivec4(subgroupExclusiveMax(n), subgroupExclusiveMul(n), subgroupClusteredMax(uint(n), 1), subgroupExclusiveAnd(n));
    r.reads = ivec4(subgroupBroadcast(n, 0), subgroupShuffleXor(n, gl_SubgroupSize - 1), subgroupAllEqual(n), subgroupAny(n == 2));
    // Each of these sees only the lanes that come with it.
    for (int trip = 0; trip <= n; trip++) {
        r.counts.x += subgroupAdd(1u) << 8;
    }
    if (n == 1) {
        r.counts.y += subgroupAdd(1u) << 8 | uint(subgroupElect()) << 16;
    } else {
        r.counts.y += subgroupBroadcastFirst(at) << 20;
    }
    results[at] = r;
}
