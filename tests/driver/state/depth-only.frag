// A depth and no colour.
#version 450
layout(location = 0) in vec4 v;
void main() {
    gl_FragDepth = v.z;
}
