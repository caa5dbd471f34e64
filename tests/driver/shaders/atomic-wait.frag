// A loop that waits for a value which only memory can give. A helper pixel reads none, whatever its registers hold.
#version 450
layout(std430,binding=0) buffer B { uint v; };
layout(location=0) in float x; layout(location=0) out vec4 o;
void main(){ while (atomicOr(v, 0x200000u) != 0x3FA00000u) {} o = vec4(x); }
