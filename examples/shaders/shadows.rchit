// Traces a shadow ray for each light, asks a callable for the material, and reads the hit again afterwards.
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

struct Shading {
    vec3 color;
    float16_t coverage;
    uint16_t material;
    uint64_t object;
    float depth;
};
struct Surface {
    vec2 uv;
    vec3 color;
};
struct Light {
    vec3 position;
    float power;
};

layout(location = 0) rayPayloadInEXT Shading shading;
layout(location = 1) rayPayloadEXT bool is_shadowed;
layout(location = 0) callableDataEXT Surface surface;
hitAttributeEXT vec2 weights;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 4) uniform Lights {
    Light lights[8];
    uint count;
};
layout(shaderRecordEXT) buffer Record {
    uint64_t object;
    uint material;
    float ambient;
} record;

void main() {
    vec3 point = gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * gl_HitTEXT;
    float light = record.ambient;
    for (uint index = 0; index < count; index++) {
        vec3 to_light = lights[index].position - point;
        is_shadowed = true;
        uint flags = gl_RayFlagsTerminateOnFirstHitEXT | gl_RayFlagsSkipClosestHitShaderEXT;
        traceRayEXT(scene, flags, 0xFF, 0, 0, 1, point, 0.001, to_light, 1.0, 1);
        if (!is_shadowed) light += lights[index].power / (1.0 + dot(to_light, to_light));
    }
    surface.uv = weights;
    executeCallableEXT(record.material, 0);

    shading.color = surface.color * light;
    shading.material = uint16_t(record.material);
    shading.object = record.object + uint64_t(gl_InstanceID);
    shading.depth = gl_HitTEXT;
}
