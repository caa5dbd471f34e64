// Several waves in three dimensions, and a loop.
#version 450
layout(local_size_x = 10, local_size_y = 5, local_size_z = 3) in;
layout(binding = 0) buffer B { uint words[]; };
void main() {
    for (uint i = 0u; i < words[0]; i++) atomicAdd(words[1], gl_LocalInvocationIndex);
}
