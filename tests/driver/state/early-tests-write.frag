// Early tests in a shader that writes memory.
#version 450
layout(early_fragment_tests) in;
layout(location = 0) out vec4 o;
layout(binding = 0) buffer B { uint runs; };
void main() {
    atomicAdd(runs, 1u);
    o = vec4(1.0);
}
