#version 450
// keeps: MemoryModel [0, 3]; MAKE_POINTER_VISIBLE | NON_PRIVATE_POINTER) [5]; MAKE_POINTER_AVAILABLE | NON_PRIVATE_POINTER) [2]
// keeps: AtomicUMin [1, 32768]
// keeps: MAKE_TEXEL_VISIBLE | NON_PRIVATE_TEXEL) [1]; AtomicIAdd [1, 24648]; AtomicLoad [5, 16450]; ControlBarrier [3, 3, 264]
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 4) in;
layout(binding = 0) queuefamilycoherent buffer Far { uint far[8]; };
layout(binding = 1) workgroupcoherent buffer Near { uint near[8]; };
layout(binding = 2) nonprivate buffer Ordered { uint ordered[8]; };
layout(binding = 3) buffer Plain { uint plain[8]; uint count; uint flag; };
layout(binding = 4) volatile buffer Changing { uint changing[8]; };
layout(binding = 5, r32ui) devicecoherent uniform uimage2D image;
layout(binding = 6, r32ui) nonprivate uniform uimage2D other;
shared uint sums[4];
layout(binding = 7, r32ui) uniform uimage2D watched;

void main() {
    imageAtomicMin(watched, ivec2(0), 1u, gl_ScopeDevice, 0, gl_SemanticsVolatile);
    uint i = gl_LocalInvocationIndex, at = gl_GlobalInvocationID.x;
    sums[i] = far[at] + changing[at] + imageLoad(image, ivec2(at, 0)).x;
    barrier();
    near[at] = sums[3 - i] + ordered[at];
    imageStore(other, ivec2(at, 0), uvec4(plain[at]));
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    memoryBarrier(gl_ScopeQueueFamily, gl_StorageSemanticsImage, gl_SemanticsRelease | gl_SemanticsMakeAvailable);
    atomicAdd(count, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer,
              gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible);
    ordered[at] = atomicLoad(flag, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquire | gl_SemanticsMakeVisible);
    imageAtomicMax(image, ivec2(at, 1), at, gl_ScopeWorkgroup, gl_StorageSemanticsImage, gl_SemanticsRelease);
}
