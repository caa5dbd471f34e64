// A comparison at level 0.
#version 450
layout(location=0) in vec4 a; layout(location=0) out vec4 o;
layout(binding=1) uniform sampler2DShadow s;
void main(){ o=vec4(textureLod(s,a.xyz,0.0)); }
