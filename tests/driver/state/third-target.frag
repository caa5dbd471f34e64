// A gap in the colours.
#version 450
layout(location = 0) in vec4 v;
layout(location = 2) out vec4 o;
void main() {
    o = v;
}
