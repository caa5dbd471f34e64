// Four-bone skinning with a tangent frame, packed varyings and a clip plane.
#version 450

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 4) in uvec4 joints;
layout(location = 5) in vec4 weights;

layout(location = 0) out vec3 world_position;
layout(location = 0, component = 3) out float fog;
layout(location = 1) out vec2 albedo_uv;
layout(location = 1, component = 2) out vec2 detail_uv;
layout(location = 2) out mat3 frame;
out float gl_ClipDistance[1];

layout(binding = 0) uniform Scene {
    mat4 view_projection;
    vec4 water_plane;
    vec3 eye;
    float fog_density;
    bool flips_y;
} scene;
layout(binding = 1) readonly buffer Bones { mat4 bones[]; };

void main() {
    mat4 skin = bones[joints.x] * weights.x + bones[joints.y] * weights.y
        + bones[joints.z] * weights.z + bones[joints.w] * weights.w;
    world_position = (skin * vec4(position, 1)).xyz;
    gl_Position = scene.view_projection * vec4(world_position, 1);
    gl_Position.y *= scene.flips_y ? -1.0 : 1.0;
    gl_ClipDistance[0] = dot(scene.water_plane, vec4(world_position, 1));

    albedo_uv = uv;
    frame[2] = normalize(mat3(skin) * normal);
    frame[0] = normalize(mat3(skin) * tangent.xyz);
    frame[1] = cross(frame[2], frame[0]) * tangent.w;
    detail_uv = albedo_uv * 8.0;
    fog = exp2(-scene.fog_density * distance(scene.eye, world_position));
}
