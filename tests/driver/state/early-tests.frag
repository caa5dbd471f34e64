// Early tests, after which a depth has no effect, and a discard.
#version 450
layout(early_fragment_tests) in;
layout(location = 0) in float x;
layout(location = 0) out vec4 o;
void main() {
    if (x > 0.0) discard;
    o = vec4(1.0);
    gl_FragDepth = x;
}
