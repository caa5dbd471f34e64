// Inputs of every kind, and the rarer things that a fragment shader can do.
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(early_fragment_tests) in;
layout(location = 0) in Block { flat ivec2 cell; noperspective centroid vec3 ray; mat2 basis; } block;
layout(location = 5, component = 2) in vec2 packed;
layout(location = 6) in vec4 weights[6];
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 blend;
layout(push_constant) uniform Push { layout(offset = 16) vec4 scale[2]; } push;

void main() {
    if (packed.x > 1e3) demote;
    for (int i = 0; i < (block.cell.x & 3); i++) if (weights[i].x > 1e3) discard;
    color = weights[uint(block.cell.y) % 6u] * push.scale[block.cell.x & 1] + (gl_FrontFacing ? 1.0 : 0.0);
    precise float exact = packed.x * packed.y + block.ray.z;
    blend = vec4(block.basis * interpolateAtOffset(packed, vec2(0.1)), exact, isnan(exact) || isinf(exact) || helperInvocationEXT());
    blend += interpolateAtCentroid(weights[block.cell.x & 1]) + gl_FragCoord;
}
