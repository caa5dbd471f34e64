// More rounds than a loop constant can count.
#version 450
layout(local_size_x=1) in;
layout(std430,binding=0) buffer B { uint n; uint r; };
void main(){ uint s=1u; for(uint i=0u;i<5000u;i++) s=s*3u+i; r = s; }
