// Each path leaves a returned value unread, and then reads another from the same slot.
#version 450
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Words { uint path; uint a; uint b; uint results[5]; };
layout(binding = 1, r32ui) uniform uimage2D image;

void main() {
    uint own = path;
    if (own == 0u) atomicExchange(a, 7u);
    if (own == 1u) atomicStore(a, 8u, gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
    if (own == 2u) imageAtomicExchange(image, ivec2(0), 9u);
    for (uint round = 3u; round < own; round++) {
        results[1] += atomicAdd(b, round);
        atomicExchange(a, round);
        if (round == 4u) break;
    }
    results[0] = atomicAdd(b, 1u);
    imageAtomicExchange(image, ivec2(1, 0), own);
    results[2] = imageLoad(image, ivec2(0)).x;
}
