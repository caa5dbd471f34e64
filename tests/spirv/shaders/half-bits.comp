// Half floats and bytes that are taken apart and put together, without Int16.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { vec2 pair; int pick, exponent; uint words[4]; };

void main() {
    f16vec2 halves = f16vec2(pair);
    float16_t list[5] = float16_t[](halves.x, halves.y, 2.0hf, -halves.x, 5.0hf);
    const float16_t table[5] = float16_t[](0.5hf, 1.5hf, 2.5hf, 3.5hf, 4.5hf);
    words[3] = uint(table[pick] * 2.0hf);
    words[0] = packFloat2x16(f16vec2(list[pick + 1], ldexp(-halves.y, pick)));
    words[1] = packFloat2x16(f16vec2(frexp(halves.x * 64.0hf, exponent), unpackFloat2x16(words[0]).y));
    words[2] = pack32(unpack8(words[0]).wzxy + uint8_t(200));
}
