// Whether the pixel is a helper.
#version 450
layout(location = 0) out vec4 o;
void main() {
    o = vec4(gl_HelperInvocation);
}
