// No input, so the barycentric pair is a dummy.
#version 450
layout(location = 0) out vec4 o;
void main() {
    o = vec4(0.25);
}
