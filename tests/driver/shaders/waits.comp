#version 450
#extension GL_EXT_shader_image_load_formatted : require
// Each loop waits for a write by another invocation, and has no result. None of them finds 99.
layout(local_size_x = 128) in;
layout(binding = 0) volatile buffer Whole { uint whole; };
layout(binding = 1) buffer Members { uint plain; volatile uint member; coherent uint seen[2]; };
layout(binding = 2) coherent readonly buffer Flags { uint flag; } flags[2];
layout(binding = 3, r32ui) volatile uniform uimage2D image;
layout(binding = 4, r32ui) coherent readonly uniform uimage2D images[2];
layout(binding = 5, r32ui) volatile readonly uniform uimageBuffer texels;
layout(binding = 6) uniform uimage2D first;
layout(binding = 7) uniform uimage2D second;
shared uint word;

void wait_for(volatile uimage2D passed) {
    while (imageLoad(passed, ivec2(0)).x == 99u) {}
}

void main() {
    uint which = gl_WorkGroupID.x & 1u;
    word = 1u;
    barrier();
    while (whole == 99u) {}
    while (member == 99u) {}
    for (uint last = 99u; last == 99u;) last = seen[which];
    while (flags[which].flag == 99u) {}
    while (imageLoad(image, ivec2(0)).x == 99u) {}
    for (bool is_ready = false; !is_ready;) if (imageLoad(images[which], ivec2(0)).x != 99u) is_ready = true;
    while (imageLoad(texels, 0).x == 99u) {}
    wait_for(first);
    wait_for(second);
    while (word == 99u) {}
    while (atomicOr(plain, 0u) == 99u) {}
}
