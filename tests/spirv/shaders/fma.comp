// An explicit fused multiply-add, which gives a product's rounding error.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer B { float a, b, error; };
void main() {
    precise float product = a * b;
    precise float rest = fma(a, b, -product);
    error = rest;
}
