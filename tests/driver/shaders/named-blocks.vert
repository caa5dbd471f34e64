// named-blocks.frag has the same types at the same locations, but not always the same names.
#version 450

struct Light {
    vec4 tint;
};
layout(location = 0) out Near { vec4 value; } near;
layout(location = 1) out Far { vec4 value; } far;
layout(location = 2) out VS_OUT { vec4 normal; vec4 colour; vec4 fog; } vs_out;
layout(location = 5) out Layer { vec4 ramp; } layers[2];
layout(location = 7) out Light key;
layout(location = 8) out Light fill;

void main() {
    gl_Position = near.value = far.value = vs_out.normal = vs_out.colour = vs_out.fog = vec4(1);
    layers[0].ramp = layers[1].ramp = key.tint = fill.tint = vec4(2);
}
