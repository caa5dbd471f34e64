// Moves each spark on by one step, and captures it for the next.
#version 450

layout(location = 0) in vec4 place_and_age;
layout(location = 1) in vec3 velocity;

layout(location = 0, xfb_buffer = 0, xfb_stride = 28, xfb_offset = 0) out vec4 next_place_and_age;
layout(location = 1, xfb_buffer = 0, xfb_offset = 16) out vec3 next_velocity;

layout(binding = 0) uniform Step {
    vec3 gravity;
    float seconds;
};

void main() {
    next_velocity = velocity + gravity * seconds;
    next_place_and_age = place_and_age + vec4(next_velocity, 1.0) * seconds;
    if (next_place_and_age.y < 0.0) {
        next_velocity.y = 0.5 * abs(next_velocity.y);
    }
}
