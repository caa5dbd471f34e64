#version 450
layout(local_size_x = 4) in;
layout(std140, binding = 0) uniform Row { vec4 fixed_part; vec4 rows[4]; } blocks[3];
layout(std430, binding = 4) buffer Results { vec4 results[]; };

void main() {
    uint which = gl_WorkGroupID.x + 1u;
    results[gl_GlobalInvocationID.x] = blocks[which].fixed_part + blocks[which].rows[gl_LocalInvocationID.x];
}
