// The point coordinate.
#version 450
layout(location = 0) out vec4 o;
void main() {
    o = vec4(gl_PointCoord, 0.0, 1.0);
}
