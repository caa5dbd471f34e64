#version 450
// Light shafts through a shadow map, in geometric slices. The march stops early once the air is opaque.

layout(set = 0, binding = 0) uniform Shafts {
    mat4 to_light;
    vec4 color;
    float near_plane;
    float growth;
    float start;
    float depth;
    float extinction;
} shafts;
layout(set = 0, binding = 1) uniform sampler2D shadow_map;

layout(location = 0) in vec3 direction;
layout(location = 0) out vec4 result;

void main() {
    vec3 origin = shafts.to_light[3].xyz;
    vec3 ray = (shafts.to_light * vec4(direction, 0.0)).xyz;
    float k = 1.0 + clamp(abs(shafts.growth), 0.125, 1.0);
    float lo = clamp(abs(shafts.start), 0.1, 50.0);
    float hi = lo + clamp(abs(shafts.depth), 20.0, 500.0);
    float t = clamp(shafts.near_plane, 0.05, 0.1);
    float next = t * k;
    float transmittance = 1.0;
    float light = 0.0;
    while (t < hi) {
        float a = max(t, lo);
        float b = min(next, hi);
        vec3 p = origin + ray * (0.5 * (a + b));
        float lit = smoothstep(0.0, 0.5, textureLod(shadow_map, p.xy, 0.0).r - p.z);
        float kept = min(pow(b / a, -abs(shafts.extinction)), 1.0);
        light += lit * transmittance * (1.0 - kept);
        transmittance *= kept;
        if (transmittance < 0.004)
            break;
        t = next;
        next *= k;
    }
    result = vec4(shafts.color.rgb * light, transmittance);
}
