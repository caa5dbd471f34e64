// The size of a level other than 0.
#version 450
layout(location=0) in vec4 a; layout(location=0) out vec4 o;
layout(binding=1) uniform sampler2D s;
void main(){ o=vec4(textureSize(s,1),0,1); }
