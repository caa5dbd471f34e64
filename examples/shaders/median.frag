// A median filter over a cross of five texels, by insertion into a local array that is indexed at run time.
#version 450

layout(set = 0, binding = 0) uniform sampler2D image;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    float sorted[5] = float[](
        texture(image, uv).r,
        textureOffset(image, uv, ivec2(-1, 0)).r,
        textureOffset(image, uv, ivec2(1, 0)).r,
        textureOffset(image, uv, ivec2(0, -1)).r,
        textureOffset(image, uv, ivec2(0, 1)).r);
    for (int i = 1; i < 5; i++) {
        float value = sorted[i];
        int place = i;
        for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    color = vec4(vec3(sorted[2]), 1.0);
}
