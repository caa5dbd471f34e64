// A cut-out sprite with a choice of blend modes: discard, a switch and early returns.
#version 450

layout(set = 0, binding = 0) uniform Sprite {
    vec4 tint;
    float cutoff;
    int mode;
};
layout(set = 0, binding = 1) uniform sampler2D atlas;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float overlay(float base, float top) {
    if (base < 0.5) return 2.0 * base * top;
    return 1.0 - 2.0 * (1.0 - base) * (1.0 - top);
}

vec3 blend(vec3 base, vec3 top) {
    switch (mode & 3) {
    case 0:
        return base;
    case 1:
        top = 1.0 - top; // and on into the product
    case 2:
        base *= top;
        break;
    default:
        base = vec3(overlay(base.r, top.r), overlay(base.g, top.g), overlay(base.b, top.b));
    }
    return clamp(base, 0.0, 1.0);
}

void main() {
    vec4 texel = texture(atlas, uv);
    if (texel.a < cutoff * 0.25) discard;
    color = vec4(blend(texel.rgb, tint.rgb), texel.a * tint.a);
}
