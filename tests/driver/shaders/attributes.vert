// Hands on its attributes as they are: one at a location of its own, and then 21 in a row.
#version 450

layout(location = 3) in ivec4 integers;
layout(location = 7) in vec4 floats[21];
layout(location = 3) out ivec4 same_integers;
layout(location = 7) out vec4 same_floats[21];

void main() {
    same_integers = integers;
    same_floats = floats;
}
