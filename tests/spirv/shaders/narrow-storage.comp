// Numbers of 8 and 16 bits that are stored, but never computed with.
#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data {
    int seed, sums[3];
    f16vec4 halves[3];
    i16vec2 shorts[2];
    uint16_t counts[2];
    i8vec4 bytes[2];
    uint8_t flags[4];
    float total;
};

void main() {
    int negative = -70001 - seed;
    halves[1] = halves[0];
    halves[2] = f16vec4(vec4(halves[0]).wzyx * 0.5);
    halves[0].y = float16_t(seed > 0 ? 0.25 : 3.0);
    shorts[1] = i16vec2(ivec2(shorts[0]) + negative);
    bytes[1] = i8vec4(ivec4(bytes[0]) + negative);
    counts[seed & 1] = uint16_t(uint(negative));
    flags[2] = uint8_t(uint(flags[seed & 1]) + 511u);
    sums[0] = int(shorts[1].x) + int(bytes[1].z);
    sums[1] = int(uint(counts[seed & 1]) + uint(flags[2]));
    sums[2] = int(int16_t(negative));
    total = float(float16_t(float(negative) / 3.0));
}
