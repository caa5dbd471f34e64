// Projects the middle of a billboard, and fades it with age.
#version 450

layout(location = 0) in vec4 place_and_age;
layout(location = 0) out float strength;

layout(binding = 0) uniform View {
    mat4 view_projection;
};

void main() {
    gl_Position = view_projection * vec4(place_and_age.xyz, 1.0);
    strength = exp2(-place_and_age.w);
}
