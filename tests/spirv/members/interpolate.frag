// `interpolateAt` on members of an array of blocks.
#version 450
layout(location = 0) flat in int pick;
#ifdef PLAIN
layout(location = 1) flat in float tint0;
layout(location = 2) sample in vec2 ramp0;
layout(location = 3) flat in float tint1;
layout(location = 4) sample in vec2 ramp1;
#else
layout(location = 1) in Layer { flat float tint; sample vec2 ramp; } layer[2];
#define ramp0 layer[0].ramp
#define tint1 layer[1].tint
#endif
layout(location = 0) out vec4 colour;
const vec2 step = vec2(0.25, -0.125);

void main() {
    colour.x = interpolateAtOffset(tint1, step);
    colour.y = interpolateAtCentroid(ramp0).y;
#ifdef PLAIN
    colour.zw = (pick & 1) == 0 ? interpolateAtOffset(ramp0, step) : interpolateAtOffset(ramp1, step);
#else
    colour.zw = interpolateAtOffset(layer[pick & 1].ramp, step);
#endif
}
