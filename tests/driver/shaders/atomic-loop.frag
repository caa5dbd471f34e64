// A float sum by compare-and-swap, which never succeeds for a helper pixel.
#version 450
layout(std430,binding=0) buffer B { uint v; };
layout(location=0) in float x; layout(location=0) out vec4 o;
void main(){ uint seen = 0u, old; do { old = seen; seen = atomicCompSwap(v, old,
    floatBitsToUint(uintBitsToFloat(old)+x)); } while (seen != old); o = vec4(1); }
