// Two blend sources, from a colour that may have two sides.
#version 450

layout(location = 2) in vec4 colour;
layout(location = 0, index = 0) out vec4 source;
layout(location = 0, index = 1) out vec4 factor;

void main() {
    source = colour;
    factor = colour.wzyx;
}
