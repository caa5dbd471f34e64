// Samples a cube of an array.
#version 450
layout(binding=0) uniform samplerCubeArray s; layout(location=0) in vec4 d; layout(location=0) out vec4 o;
void main(){ o = texture(s, d); }
