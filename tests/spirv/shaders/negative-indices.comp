// Indices with a negative part, or one that wraps round. Each is in range.
#version 450
layout(local_size_x = 1) in;
struct Triple { int a, b, c; };
layout(binding = 0) buffer Data {
    int seed, pad[3];
    int low[2], high[2], flat_list[8], grid[4][2];
    Triple triples[8];
    ivec4 vectors[4];
    int results[12];
};
shared int common_list[8];

void main() {
    // The compiler cannot know that the seed is small.
    int zero = seed >> 8, i = zero - 3, j = zero + 2, own[8];
    uint u = uint(j), thrice = uint(zero + 9);
    for (int k = 0; k < 8; k++) flat_list[k] = own[k] = common_list[k] = 10 + k, triples[k] = Triple(k, 20 + k, 40 + k);
    memoryBarrier();
    results[0] = flat_list[i + 4] + 100 * own[i + 4] + 10000 * common_list[i + 4];
    results[1] = flat_list[4 - i] + 100 * own[4 - i] + 10000 * common_list[i * 2 + j + 7];
    results[2] = flat_list[u + 0xffffffffu] + 100 * own[u + 0xffffffffu];
    results[3] = triples[i * -2].b + 100 * triples[i + 4].c;
    results[4] = triples[thrice * 0xAAAAAAABu].b + 100 * own[(u + 0x40000000u) << 2u >> 1u];
    vectors[i + 4][j - 1] = 5;
    vectors[-i][i + 5] = 6;
    // Neighbours in memory that are not neighbours in one array.
    low[zero * 4 + 1] = 7;
    high[zero * 4] = 8;
    low[zero * 4] = 9;
    high[zero * 4 + 1] = 1;
    memoryBarrier();
    grid[zero * 2][zero * 4] = 2;
    grid[zero * 2][zero * 4 + 1] = 3;
    grid[zero * 2 + 1][zero * 4] = 4;
    grid[zero * 2 + 1][zero * 4 + 1] = 5;
    // The first round's index is -1, and is never used.
    for (int k = 0; k < 3; k++) if (k > zero) results[4 + k] = grid[zero][k - 1];
}
