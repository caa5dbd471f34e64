#version 450
layout(location=0) in vec4 a; layout(location=0) out vec4 o;
void main(){ o=vec4((floatBitsToUint(-a.x))>>28); }
