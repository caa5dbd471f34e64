#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2DMS samples;

void main() {
    colour = texelFetch(samples, ivec2(at.xy * 3.0), int(at.z * 4.0)) + float(textureSamples(samples));
}
