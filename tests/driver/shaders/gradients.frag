// Gradients that fill only two lanes.
#version 450
layout(location=0) in vec4 a; layout(location=0) out vec4 o;
layout(binding=1) uniform sampler2D s;
void main(){ o=textureGrad(s,a.xy,a.zw,a.wz*0.1); }
