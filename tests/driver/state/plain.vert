// One attribute and one varying.
#version 450
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 a;
void main() {
    gl_Position = p;
    a = p * 0.5;
}
