// Culls objects and writes draw records in which buffer references stand between 32-bit fields.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x = 4) in;

layout(buffer_reference, buffer_reference_align = 16) readonly buffer Bounds {
    vec3 center;
    float radius;
};

struct Object {
    uint index_count;
    uint first_index;
    Bounds bounds;
    uint64_t vertices;
    uint material;
    float lod_bias;
};
struct Draw {
    uint index_count;
    uint instance_count;
    uint64_t vertices;
    uint first_index;
    uint material;
    Bounds bounds;
};

layout(binding = 0) readonly restrict buffer Objects { Object objects[]; };
layout(binding = 1) writeonly restrict buffer Draws { Draw draws[]; };
layout(push_constant) uniform View {
    vec4 near_plane;
    float lod_distance;
    uint lod_shift;
} view;

void main() {
    uint index = gl_GlobalInvocationID.x;
    Bounds bounds = objects[index].bounds;
    float depth = dot(view.near_plane, vec4(bounds.center, 1));
    uint shift = depth * objects[index].lod_bias > view.lod_distance ? view.lod_shift : 0;

    draws[index].index_count = objects[index].index_count >> shift;
    draws[index].instance_count = depth > -bounds.radius ? 1 : 0;
    draws[index].vertices = objects[index].vertices;
    draws[index].first_index = objects[index].first_index;
    draws[index].material = objects[index].material;
    draws[index].bounds = bounds;
}
