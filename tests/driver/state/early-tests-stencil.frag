// Early tests, after which neither a depth nor a stencil reference has an effect.
#version 450
#extension GL_ARB_shader_stencil_export : require
layout(early_fragment_tests) in;
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
void main() {
    o = v;
    gl_FragDepth = v.x;
    gl_FragStencilRefARB = int(v.y);
}
