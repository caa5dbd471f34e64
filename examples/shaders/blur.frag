// One direction of a Gaussian blur. Its loop unrolls, and its table of weights folds away.
#version 450

layout(set = 0, binding = 0) uniform Blur {
    vec2 texel_step;
};
layout(set = 0, binding = 1) uniform sampler2D image;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

const float WEIGHTS[5] = float[](0.2270, 0.1946, 0.1216, 0.0541, 0.0162);

void main() {
    color = texture(image, uv) * WEIGHTS[0];
    for (int tap = 1; tap < 5; tap++) {
        vec2 offset = texel_step * float(tap);
        color += (texture(image, uv + offset) + texture(image, uv - offset)) * WEIGHTS[tap];
    }
}
