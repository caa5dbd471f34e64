// As many point lights as a uniform says: a loop that stays, over an array of structs.
#version 450

struct Light {
    vec3 position;
    float radius;
    vec3 color;
};

layout(set = 0, binding = 0) uniform Scene {
    vec3 ambient;
    int light_count;
    Light lights[8];
};

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
    vec3 sum = ambient;
    for (int i = 0; i < min(light_count, 8); i++) {
        vec3 to_light = lights[i].position - position;
        float facing = dot(normalize(normal), normalize(to_light));
        if (facing <= 0.0) continue;
        sum += lights[i].color * facing * smoothstep(1.0 + abs(lights[i].radius), 0.0, length(to_light));
        if (all(greaterThan(sum, vec3(4.0)))) break;
    }
    color = vec4(sum, 1.0);
}
