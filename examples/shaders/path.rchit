// Fetches a triangle and its material through buffer references, and fills most of the bounce payload.
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require

struct Bounce {
    vec3 albedo;
    float distance;
    vec3 normal;
    uint seed;
    vec3 emission;
    bool missed;
    float roughness;
};
struct Vertex {
    vec3 position;
    vec3 normal;
    vec2 uv;
};

layout(buffer_reference, scalar) readonly buffer Vertices { Vertex at[]; };
layout(buffer_reference, scalar) readonly buffer Triangles { uvec3 at[]; };

struct Mesh {
    Vertices vertices;
    Triangles triangles;
    vec3 albedo;
    float roughness;
    uint first_vertex;
    float glow;
};

layout(location = 0) rayPayloadInEXT Bounce bounce;
hitAttributeEXT vec2 weights;
layout(binding = 3, scalar) readonly buffer Meshes { Mesh meshes[]; };

void main() {
    Mesh mesh = meshes[gl_InstanceCustomIndexEXT];
    uvec3 corners = mesh.triangles.at[gl_PrimitiveID] + mesh.first_vertex;
    Vertex a = mesh.vertices.at[corners.x], b = mesh.vertices.at[corners.y], c = mesh.vertices.at[corners.z];
    vec3 mixed = vec3(1.0 - weights.x - weights.y, weights);
    vec3 normal = a.normal * mixed.x + b.normal * mixed.y + c.normal * mixed.z;
    vec2 uv = a.uv * mixed.x + b.uv * mixed.y + c.uv * mixed.z;

    bounce.albedo = mesh.albedo * (0.75 + 0.25 * uv.x * uv.y);
    bounce.distance = gl_HitTEXT;
    bounce.normal = normalize(vec3(normal * gl_WorldToObjectEXT));
    bounce.emission = mesh.albedo * mesh.glow;
    bounce.roughness = mesh.roughness;
}
