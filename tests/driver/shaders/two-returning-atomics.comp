// The exchange returns a value that nothing reads, to the slot that the sum then uses.
#version 450
layout(local_size_x=64) in;
layout(std430,binding=0) buffer B { uint a[1024]; uint b[1024]; uint r[]; };
void main(){ uint i = gl_GlobalInvocationID.x; atomicExchange(a[i], 7u); r[i] = atomicAdd(b[i], 1u); }
