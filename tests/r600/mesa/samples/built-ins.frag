#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;

void main() {
    colour = gl_FragCoord * at;
    gl_FragDepth = at.z;
}
