// A stencil reference and no colour.
#version 450
#extension GL_ARB_shader_stencil_export : require
layout(location = 0) in vec4 v;
void main() {
    gl_FragStencilRefARB = int(v.x);
}
