// Doubles that are taken apart and put together, without Int64.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { double values[6]; uvec2 words; int exponent, pick; };

void main() {
    double list[5] = double[](values[0], values[1], 2.0, -values[0], 5.0);
    const double table[5] = double[](0.1lf, 0.2lf, 0.3lf, 0.4lf, 0.5lf);
    values[5] = table[pick];
    values[2] = ldexp(-values[0], pick + 40);
    values[3] = frexp(values[1] * 1e30, exponent);
    words = unpackDouble2x32(list[pick + 1]);
    values[4] = packDouble2x32(pick > 0 ? unpackDouble2x32(values[1]) : uvec2(7u, 0x40000000u));
}
