// Shared memory and a barrier, in a workgroup of 64.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint words[]; };
shared uint passed[64];
void main() {
    uint own = gl_LocalInvocationIndex;
    passed[own] = own;
    barrier();
    words[own] = passed[63u - own];
}
