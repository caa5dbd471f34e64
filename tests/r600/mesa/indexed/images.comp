#version 450
layout(local_size_x = 4) in;
layout(r32ui, binding = 0) uniform uimage2D images[3];

void main() {
    uint which = gl_WorkGroupID.x + 1u;
    int x = int(gl_LocalInvocationID.x);
    uint old = imageAtomicAdd(images[which], ivec2(x, 0), 7u);
    imageStore(images[which], ivec2(x, 1), uvec4(old + imageLoad(images[which - 1u], ivec2(x, 2)).x));
}
