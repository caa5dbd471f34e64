// Finds what each ray of a list meets with a ray query that tests alpha and boxes itself.
#version 460
#extension GL_EXT_ray_query : require

layout(local_size_x = 4) in;

struct Probe {
    vec3 origin;
    float reach;
    vec3 direction;
    uint mask;
};
struct Pick {
    vec3 point;
    float distance;
    uint instance;
    uint primitive;
    vec2 weights;
};

layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) readonly buffer Probes { Probe probes[]; };
layout(binding = 2) writeonly buffer Picks { Pick picks[]; };
layout(binding = 3) readonly buffer Alphas { float alphas[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    Probe probe = probes[index];
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsNoneEXT, probe.mask, probe.origin, 0.0, probe.direction, probe.reach);
    while (rayQueryProceedEXT(query)) {
        if (rayQueryGetIntersectionTypeEXT(query, false) == gl_RayQueryCandidateIntersectionAABBEXT) {
            rayQueryGenerateIntersectionEXT(query, 0.5 * length(rayQueryGetIntersectionObjectRayOriginEXT(query, false)));
        } else if (alphas[rayQueryGetIntersectionPrimitiveIndexEXT(query, false)] > 0.5) {
            rayQueryConfirmIntersectionEXT(query);
            if (rayQueryGetIntersectionFrontFaceEXT(query, false)) rayQueryTerminateEXT(query);
        }
    }
    if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT) {
        picks[index].distance = -1.0;
        return;
    }
    float t = rayQueryGetIntersectionTEXT(query, true);
    vec3 local = rayQueryGetIntersectionObjectRayOriginEXT(query, true)
        + t * rayQueryGetIntersectionObjectRayDirectionEXT(query, true);
    picks[index] = Pick(
        rayQueryGetIntersectionObjectToWorldEXT(query, true) * vec4(local, 1),
        t,
        rayQueryGetIntersectionInstanceCustomIndexEXT(query, true),
        rayQueryGetIntersectionPrimitiveIndexEXT(query, true),
        rayQueryGetIntersectionBarycentricsEXT(query, true));
}
