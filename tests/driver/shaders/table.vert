// An array that is indexed at run time, and takes 60 registers.
#version 450

layout(location = 0) in vec4 value;

void main() {
    vec4 table[60];
    for (int row = 0; row < 60; row++) table[row] = value * row;
    table[gl_VertexIndex + 1] = value.wzyx;
    gl_Position = table[int(20 * value.x)];
}
