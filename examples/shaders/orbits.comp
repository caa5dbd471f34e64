// Steps bodies whose positions are doubles and whose other fields are not.
#version 450

layout(local_size_x = 4) in;

struct Body {
    dvec2 position;
    vec2 velocity;
    float mass;
    uint steps;
    double age;
    float heat;
    float spin;
};

layout(binding = 0) buffer Bodies { Body bodies[]; };
layout(push_constant) uniform Step {
    double seconds;
    float gravity;
    float cooling;
} tick;

void main() {
    Body body = bodies[gl_GlobalInvocationID.x];
    vec2 offset = vec2(body.position);
    body.velocity -= offset * tick.gravity * float(tick.seconds) / (body.mass + dot(offset, offset));
    body.position += dvec2(body.velocity) * tick.seconds;
    body.age += tick.seconds;
    body.heat *= tick.cooling;
    body.steps++;
    bodies[gl_GlobalInvocationID.x] = body;
}
