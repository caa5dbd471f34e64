// A write to memory, which every pixel must make.
#version 450
layout(location = 0) out vec4 o;
layout(binding = 0) buffer B { uint runs; };
void main() {
    atomicAdd(runs, 1u);
    o = vec4(1.0);
}
