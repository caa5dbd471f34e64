// The size of a point.
#version 450
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 a;
void main() {
    gl_Position = a = p;
    gl_PointSize = p.x;
}
