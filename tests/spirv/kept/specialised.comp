#version 450
// keeps: SpecId 0 = [2]; SpecId 1 = [4294967293]; SpecId 2 = []; SpecId 3 = [1056964608]; SpecId 9 = [77]
layout(local_size_x = 2, local_size_x_id = 0, local_size_y = 3) in;
layout(constant_id = 1) const int OFFSET = -3;
layout(constant_id = 2) const bool SQUARES = true;
layout(constant_id = 3) const float SCALE = 0.5;
layout(constant_id = 4) const uint TRIPS = 2;
layout(constant_id = 9) const int UNUSED = 77;
const int DERIVED = OFFSET * 2 + int(TRIPS);
const vec2 PAIR = vec2(SCALE, 4.0);
layout(binding = 0) buffer Data { float given[64]; vec4 made[64]; };

void main() {
    uint at = gl_WorkGroupID.x * 32 + gl_LocalInvocationIndex;
    float x = given[at];
    for (uint trip = 0; trip < TRIPS; trip++) {
        x = SQUARES ? x * x : x + SCALE;
    }
    made[at] = vec4(PAIR * x, DERIVED, gl_WorkGroupSize.x);
}
