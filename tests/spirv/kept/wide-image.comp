#version 450
// keeps: TypeImage 40; TypeImage 41; AtomicUMax
// refused: 64-bit
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_EXT_shader_image_int64 : require
layout(local_size_x = 2) in;
layout(binding = 0, r64ui) uniform u64image2D depths;
layout(binding = 1, r64i) uniform i64image2D sums;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    uint64_t old = imageAtomicMax(depths, at, 0x300000001ul);
    imageStore(sums, at, imageLoad(sums, at) - int64_t(old));
}
