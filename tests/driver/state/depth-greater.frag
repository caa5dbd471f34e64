// A depth that is promised to be greater than the pixel's.
#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
layout(depth_greater) out float gl_FragDepth;
void main() {
    o = v;
    gl_FragDepth = v.z;
}
