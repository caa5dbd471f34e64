// The partner of named-blocks.vert.
#version 450

struct Light {
    vec4 tint;
};
layout(location = 0) in Far { vec4 value; } near;
layout(location = 1) in Near { vec4 value; } far;
layout(location = 2) in FS_IN { vec4 normal; vec4 fog; vec4 colour; } fs_in;
layout(location = 5) in Layer { vec4 ramp; } strata[2];
layout(location = 7) in Light fill;
layout(location = 8) in Light key;
layout(location = 0) out vec4 sum;

void main() {
    sum = near.value + fs_in.normal + fs_in.fog + strata[0].ramp + strata[1].ramp + fill.tint;
}
