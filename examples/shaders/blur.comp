// Blurs a row of pixels through a tile in shared memory. The weights are powers of two.
#version 450

layout(local_size_x = 96) in;

layout(set = 0, binding = 0) readonly buffer Sharp {
    vec4 sharp[];
};
layout(set = 0, binding = 1) writeonly buffer Soft {
    vec4 soft[];
};

shared vec4 tile[98];

vec4 pixel(int x) {
    return sharp[clamp(x, 0, sharp.length() - 1)];
}

void main() {
    int lane = int(gl_LocalInvocationID.x), x = int(gl_GlobalInvocationID.x);
    tile[lane + 1] = pixel(x);
    if (lane < 2) {
        tile[97 * lane] = pixel(x - 1 + 96 * lane);
    }
    barrier();
    precise vec4 blurred = 0.25 * (tile[lane] + tile[lane + 2]) + 0.5 * tile[lane + 1];
    soft[x] = blurred;
}
