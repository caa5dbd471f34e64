// Asks for a buffer's size.
#version 450
layout(local_size_x=1) in;
layout(std430,binding=0) buffer B { uint n; uint r[]; };
void main(){ n = r.length(); }
