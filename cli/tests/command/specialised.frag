// glslangValidator -V specialised.frag -o specialised.frag.spv
#version 450
layout(constant_id = 0) const float gain = 0.5;
layout(constant_id = 1) const int steps = 1;
layout(constant_id = 2) const bool is_lit = false;
layout(location = 0) out vec4 color;
void main() { color = vec4(gain, steps, is_lit, 1); }
