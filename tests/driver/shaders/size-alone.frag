// Cemu cannot translate a size query in a program with no integer operation.
#version 450
layout(location = 0) out ivec4 o;
layout(binding = 1) uniform sampler2D s;

void main() {
    o = textureSize(s, 0).xyxy;
}
