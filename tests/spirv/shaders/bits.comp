// Bit fields, packing, wide results, conversions and casts.
#version 450
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint seeds[8]; uint results[8][16]; };
layout(constant_id = 3) const int SCALE = 5;
const int TWICE = SCALE * 2 + 1;

void main() {
    uint id = gl_LocalInvocationIndex, x = seeds[id] * 2654435761u + id * 0x9E3779B1u, carry, high, low;
    int offset = int(id) * 3, count = int(x % 9u);
    results[id][0] = bitfieldExtract(x, offset, count) + bitfieldExtract(x, 0, 32);
    results[id][1] = uint(bitfieldExtract(int(x), offset, count));
    results[id][2] = bitfieldInsert(x, ~x, offset, count);
    results[id][3] = uaddCarry(x, x << 1, carry) + carry + usubBorrow(x, x << 2, high) * high;
    umulExtended(x, x + 7, high, low);
    results[id][4] = high ^ low;
    results[id][5] = uint(findMSB(int(x)) + findLSB(x) * 64 + bitCount(x) * 4096) ^ bitfieldReverse(x);
    results[id][6] = packUnorm4x8(unpackUnorm4x8(x).wzyx) ^ packSnorm2x16(unpackSnorm2x16(x).yx);
    results[id][7] = packSnorm4x8(unpackSnorm4x8(x).yxwz) ^ packUnorm2x16(unpackUnorm2x16(x).yx);
    results[id][8] = packHalf2x16(unpackHalf2x16(x & 0x3FFF3FFFu | 0x20002000u).yx);
    uint64_t wide = packUint2x32(uvec2(x, id)) * 12345ul;
    results[id][9] = unpackUint2x32(wide).y + uint(wide >> 7);
    int exponent;
    results[id][10] = floatBitsToUint(ldexp(frexp(float(x >> 9) + 1.0, exponent), count)) + uint(exponent);
    results[id][11] = uint(int(x >> 1) % TWICE + abs(int(x) / 3) + sign(int(x)));
    uint table[TWICE];
    for (int i = 0; i < TWICE; i++) table[i] = x >> i;
    results[id][12] = table[x % uint(TWICE)];
    switch (int(id) - 2) { case -2: case -1: results[id][13] = 1; break; default: results[id][13] = 2; }
    results[id][14] = unpackDouble2x32(double(x) * 0.5).y;
}
