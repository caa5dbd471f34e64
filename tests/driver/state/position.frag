// The position.
#version 450
layout(location = 0) out vec4 o;
void main() {
    o = gl_FragCoord;
}
