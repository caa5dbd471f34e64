// Memory that this shader only reads, and that others may change.
#version 450
layout(local_size_x=128) in;
layout(std430,binding=0) volatile readonly buffer A { uint flag; };
layout(std430,binding=1) coherent buffer B { uint d[]; };
layout(binding=2, r32ui) coherent readonly uniform uimage2D img;
void main(){ uint a = flag; uint b = flag; d[0]=a+b; uint c=imageLoad(img, ivec2(0)).x; d[1]=c; memoryBarrier();
    barrier(); d[2]=imageLoad(img, ivec2(0)).x; }
