// A water surface: a sum of travelling waves, and its normal.
#version 450

layout(set = 0, binding = 0) uniform Water {
    mat4 view_projection;
    vec4 waves[3]; // direction, height, speed
    float time;
};

layout(location = 0) in vec2 ground;
layout(location = 0) out vec3 normal;

void add_wave(vec4 wave, inout float height, inout vec2 slope) {
    float phase = dot(wave.xy, ground) + wave.w * time;
    height += wave.z * sin(phase);
    slope += wave.z * cos(phase) * wave.xy;
}

void main() {
    float height = 0.0;
    vec2 slope = vec2(0.0);
    for (int i = 0; i < 3; i++) add_wave(waves[i], height, slope);
    normal = normalize(vec3(-slope.x, 1.0, -slope.y));
    gl_Position = view_projection * vec4(ground.x, height, ground.y, 1.0);
}
