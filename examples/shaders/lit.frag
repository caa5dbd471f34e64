// A textured surface under one point light, with a Blinn-Phong highlight.
#version 450

layout(set = 0, binding = 1) uniform Lighting {
    vec3 light_position;
    float shininess;
    vec3 light_color;
    float ambient;
    vec3 eye;
};
layout(set = 0, binding = 2) uniform sampler2D albedo;

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 surface_uv;

layout(location = 0) out vec4 color;

void main() {
    vec4 surface = texture(albedo, surface_uv);
    vec3 normal = normalize(world_normal);
    vec3 to_light = normalize(light_position - world_position);
    vec3 halfway = normalize(to_light + normalize(eye - world_position));
    float diffuse = max(dot(normal, to_light), 0.0);
    float specular = pow(max(dot(normal, halfway), 0.001), shininess);
    color = vec4(surface.rgb * (ambient + diffuse * light_color) + specular * light_color, surface.a);
}
