#version 450
// Height fog, marched in slices that grow with distance. The first and last slices are clamped to the fog bank.

layout(set = 0, binding = 0) uniform Fog {
    vec4 color;
    vec3 eye;
    float near_plane;
    float growth;
    float start;
    float depth;
    float falloff;
} fog;

layout(location = 0) in vec3 direction;
layout(location = 0) out vec4 result;

void main() {
    vec3 ray = normalize(direction);
    float k = 1.0 + clamp(abs(fog.growth), 0.125, 1.0);
    float lo = clamp(abs(fog.start), 0.1, 50.0);
    float hi = lo + clamp(abs(fog.depth), 20.0, 500.0);
    float transmittance = 1.0;
    float light = 0.0;
    for (float t = clamp(fog.near_plane, 0.05, 0.1); t < hi; t *= k) {
        float a = max(t, lo);
        float b = min(t * k, hi);
        float height = fog.eye.y + ray.y * a;
        float density = 0.05 / (1.0 + height * height);
        float absorbed = density * abs(pow(b / a, fog.falloff) - 1.0);
        light += transmittance * absorbed;
        transmittance *= 1.0 - min(absorbed, 1.0);
    }
    result = vec4(fog.color.rgb * light, transmittance);
}
