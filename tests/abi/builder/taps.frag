// `twin.rs` builds the same shader. Made with: glslangValidator -V taps.frag -o taps.frag.spv
#version 450

layout(binding = 0) uniform Taps { float stride; float floor; int count; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out float result;

void main() {
    result = -1.0;
    if (gl_FragCoord.z < floor) return;
    float sum = 0.0, texel;
    int i = 0;
    for (;;) {
        i = i + 1;
        texel = textureLod(image, vec2(uv.x + float(i) * stride, uv.y), 0.0).r;
        if (i > (count & 7)) break;
        if (texel < 0.5) continue;
        sum = sum + texel * (2.0 * 0.25);
    }
    result = sum * 1.0 + texel;
}
