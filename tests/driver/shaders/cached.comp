// Each binding but the first and the last may change while it is read.
#version 450

layout(binding = 0) readonly buffer Fixed { uint fixed_word; };
layout(binding = 1) readonly buffer Partly { uint plain; coherent uint shared_word; };
layout(binding = 2) buffer MayAlias { uint aliased; };
layout(binding = 3) writeonly buffer Sum { uint sum; };
layout(binding = 4) restrict buffer Apart { uint apart; };

void main() {
    sum = fixed_word + shared_word + aliased + apart;
}
