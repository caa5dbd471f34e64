// Invariant and NoPerspective on the members of an array of blocks.
#version 450
layout(location = 0) in vec4 p;
layout(location = 0) out Layer { invariant vec4 at; noperspective vec2 uv; } layer[2];
void main() {
    gl_Position = p;
    layer[1].at = p * p;
    layer[1].uv = p.xy;
}
