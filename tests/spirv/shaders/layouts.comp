// Run-time indices into blocks of every layout, and copies between layouts.
#version 450
layout(local_size_x = 4) in;
struct Item { uvec3 a; uint b; mat2x3 m; ivec2 c[2]; };
layout(binding = 0, std140) uniform Constants { uint first; uint words[4]; Item items[3]; uint last; } constants;
layout(binding = 1, std430) buffer Rows { uint head; layout(row_major) mat3x2 rows[4]; Item copies[4]; uvec4 sums[4]; };
shared Item kept[4];
shared bool flags[4];

void main() {
    uint id = gl_LocalInvocationIndex;
    int place = id > 1 ? 2 : -1;
    uvec4 sum = uvec4(constants.first, constants.last, 0, 0);
    if (place >= 0) sum.z = constants.words[place];
    if (id > 0) sum.w = constants.words[id - 1] + constants.items[id - 1].a[id % 3];
    kept[id] = constants.items[id % 3];
    flags[id] = id % 2 == 0;
    barrier();
    copies[id] = kept[3 - id];
    rows[id] = transpose(kept[id].m);
    rows[id][id % 3][id & 1u] = kept[id].m[id & 1u][(id + 1) % 3];
    sums[id] = sum + uint(flags[3 - id]) + uint(kept[id].c[id & 1u].y);
    sums[id][id] += 1;
}
