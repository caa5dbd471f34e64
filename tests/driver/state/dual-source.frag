// Two sources for blending.
#version 450
layout(location = 0) in vec4 v;
layout(location = 0, index = 0) out vec4 o;
layout(location = 0, index = 1) out vec4 second;
void main() {
    o = v;
    second = v.wzyx;
}
