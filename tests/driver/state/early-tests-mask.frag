// Early tests, after which a sample mask still keeps colours from being written.
#version 450
layout(early_fragment_tests) in;
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
void main() {
    o = v;
    gl_FragDepth = v.x;
    gl_SampleMask[0] = int(v.y);
}
