// A clip distance as an input.
#version 450
in float gl_ClipDistance[2];
layout(location = 0) out vec4 o;
void main() {
    o = vec4(gl_ClipDistance[1]);
}
