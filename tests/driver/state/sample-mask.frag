// The coverage, when each sample is shaded.
#version 450
layout(location = 0) out ivec2 o;
void main() {
    o = ivec2(gl_SampleMaskIn[0], gl_SampleID);
}
