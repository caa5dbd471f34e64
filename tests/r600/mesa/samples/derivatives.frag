#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;

void main() {
    float curved = at.x * at.y * 30.0;
    colour = vec4(dFdxFine(curved), dFdyFine(curved), dFdxCoarse(curved), dFdyCoarse(curved));
}
