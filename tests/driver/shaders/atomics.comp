// Every atomic operation, with and without its result, on a buffer, an image and shared memory.
// Each invocation has words of its own, so the order does not matter.
#version 450

layout(local_size_x = 5, local_size_y = 7, local_size_z = 2) in;

layout(binding = 0) buffer Words {
    uint unsigned_words[140];
    int signed_words[140];
    uint results[140];
};
layout(binding = 1, r32ui) uniform uimage2DArray image;

shared uint unsigned_shared[70];
shared int signed_shared[70];

#define ALL(u, s) \
    seen = 31 * seen + atomicAdd(u, seen); atomicAdd(u, 77); \
    seen = 31 * seen + atomicMin(u, seen); seen = 31 * seen + atomicXor(u, 0x80000F00u); atomicMin(u, seen); \
    seen = 31 * seen + atomicMax(u, seen); atomicXor(u, seen); atomicMax(u, 7 * seen); \
    seen = 31 * seen + atomicAnd(u, seen); seen = 31 * seen + atomicOr(u, seen >> 9); \
    atomicAnd(u, ~seen); atomicOr(u, seen << 20); \
    seen = 31 * seen + atomicExchange(u, id); seen = 31 * seen + atomicCompSwap(u, id & ~1u, seen); \
    atomicCompSwap(u, id, 5); seen += u; atomicExchange(u, seen); \
    seen = 31 * seen + atomicMin(s, int(seen)); seen = 31 * seen + atomicMax(s, int(seen)); \
    atomicMin(s, int(seen)); atomicMax(s, int(5 * seen)); seen += s;

void main() {
    uint lane = gl_LocalInvocationIndex, id = 70 * gl_WorkGroupID.x + lane, seen = 0x9E3779B9u * id;
    unsigned_shared[lane] = id;
    signed_shared[lane] = -int(id);
    ALL(unsigned_shared[lane], signed_shared[lane])
    ALL(unsigned_words[id], signed_words[id])
    ivec3 texel = ivec3(gl_GlobalInvocationID);
    seen += imageAtomicAdd(image, texel, seen);
    seen += imageAtomicCompSwap(image, texel, 1, 2);
    results[id] = seen + unsigned_shared[lane];
}
