// No varying, so the parameter is a dummy.
#version 450
layout(location = 0) in vec4 p;
void main() {
    gl_Position = p;
}
