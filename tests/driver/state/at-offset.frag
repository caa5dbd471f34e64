// An input at an offset and at a sample.
#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
void main() {
    o = interpolateAtOffset(v, vec2(0.25)) + interpolateAtSample(v, 1);
}
