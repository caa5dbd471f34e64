#version 450
layout(location=0) in vec4 a; layout(location=0) out vec4 o;
layout(binding=1) uniform samplerCube s;
void main(){ o=texture(s,a.xyz-0.55); }
