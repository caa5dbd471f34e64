#version 450
// A glow around a sphere, gathered in geometric steps. Only the last step is clamped, to the scene's depth.

layout(set = 0, binding = 0) uniform Glow {
    vec4 color;
    vec3 center;
    float near_plane;
    float growth;
    float sharpness;
} glow;

layout(location = 0) in vec3 direction;
layout(location = 1) in float scene_depth;
layout(location = 0) out vec4 result;

void main() {
    vec3 ray = normalize(direction);
    float k = 1.0 + clamp(abs(glow.growth), 0.125, 1.0);
    float hi = clamp(abs(scene_depth), 20.0, 500.0);
    float t = clamp(glow.near_plane, 0.05, 0.1);
    float sum = 0.0;
    do {
        float next = t * k;
        float b = min(next, hi);
        vec3 offset = ray * b - glow.center;
        float weight = pow(b / t, glow.sharpness) * log(b / t);
        sum += weight * inversesqrt(dot(offset, offset) + 0.01);
        t = next;
    } while (t < hi);
    result = glow.color * sum;
}
