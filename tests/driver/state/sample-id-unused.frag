// A use of the sample's number that no result depends on.
#version 450
layout(location = 0) out vec4 o;
layout(binding = 0) buffer B { uint runs; };
void main() {
    int asks_for_every_sample = gl_SampleID;
    atomicAdd(runs, 1u);
    o = vec4(1.0);
}
