// A sky that sets only two members of the bounce payload.
#version 460
#extension GL_EXT_ray_tracing : require

struct Bounce {
    vec3 albedo;
    float distance;
    vec3 normal;
    uint seed;
    vec3 emission;
    bool missed;
    float roughness;
};

layout(location = 0) rayPayloadInEXT Bounce bounce;
layout(push_constant) uniform Sky {
    vec3 horizon;
    float sun_size;
    vec3 zenith;
    float sun_power;
    vec3 sun;
} sky;

void main() {
    vec3 direction = normalize(gl_WorldRayDirectionEXT);
    float sun = smoothstep(1.0 - sky.sun_size, 1.0, dot(direction, sky.sun));
    bounce.emission = mix(sky.horizon, sky.zenith, max(direction.y, 0.0)) + sun * sky.sun_power;
    bounce.missed = true;
    bounce.distance = gl_RayTmaxEXT;
}
