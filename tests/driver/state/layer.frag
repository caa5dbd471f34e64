// The layer and the viewport as inputs.
#version 450
layout(location = 0) out vec4 o;
void main() {
    o = vec4(gl_Layer, gl_ViewportIndex, 0.0, 1.0);
}
