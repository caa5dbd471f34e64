// Its neighbours show, through derivatives, whether they were helpers at the start, and it whether it is one now.
#version 450
#extension GL_EXT_demote_to_helper_invocation : require

layout(location = 0) in vec4 value;
layout(location = 0) out vec4 colour;

void main() {
    float at_first = float(gl_HelperInvocation);
    if (value.x > 0.6) demote;
    colour = vec4(at_first, dFdxFine(at_first), helperInvocationEXT(), dFdyFine(float(helperInvocationEXT())));
}
