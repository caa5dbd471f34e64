// Traces, callables and a query, with payloads of mixed members.
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_ray_query : require
struct Payload { vec3 color; bool is_hit; float depths[5]; mat2 basis; int count; };
layout(location = 0) rayPayloadInEXT Payload incoming;
layout(location = 1) rayPayloadEXT bool is_shadowed;
layout(location = 2) callableDataEXT vec4 argument;
layout(binding = 0) uniform accelerationStructureEXT scenes[2];
layout(shaderRecordEXT) buffer Record { vec4 tint; uvec2 other; };
hitAttributeEXT vec2 barycentrics;

void main() {
    vec3 point = gl_ObjectToWorldEXT * vec4(gl_ObjectRayOriginEXT + gl_HitTEXT * gl_ObjectRayDirectionEXT, 1.0);
    is_shadowed = true;
    traceRayEXT(scenes[gl_InstanceID & 1], 0, 255, 1, 2, 3, point, 0.1, tint.xyz, 9.0, 1);
    argument = vec4(barycentrics, tint.zw);
    executeCallableEXT(1, 2);
    rayQueryEXT query;
    rayQueryInitializeEXT(query, accelerationStructureEXT(other), 0, 255, point, 0.0, vec3(0, 1, 0), 5.0);
    while (rayQueryProceedEXT(query)) {
        if (rayQueryGetIntersectionTypeEXT(query, false) == 0) rayQueryConfirmIntersectionEXT(query);
        else if (rayQueryGetIntersectionCandidateAABBOpaqueEXT(query)) rayQueryGenerateIntersectionEXT(query, 1.0);
        else rayQueryTerminateEXT(query);
    }
    incoming.color = rayQueryGetIntersectionObjectToWorldEXT(query, true) * argument;
    incoming.is_hit = !is_shadowed;
    incoming.depths[uint(incoming.count++) % 5u] = rayQueryGetIntersectionTEXT(query, true);
}
