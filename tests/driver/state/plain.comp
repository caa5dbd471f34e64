// One invocation.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer B { uint words[]; };
void main() {
    words[0] = 1u;
}
