// Lights a terrain from above, through haze.
#version 450

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 to_eye;
layout(location = 0) out vec4 colour;

layout(binding = 3) uniform sampler2D ground;

void main() {
    vec3 lit = texture(ground, uv).rgb * max(normalize(normal).y, 0.1);
    colour = vec4(mix(vec3(0.6, 0.7, 0.8), lit, exp2(-0.002 * length(to_eye))), 1.0);
}
