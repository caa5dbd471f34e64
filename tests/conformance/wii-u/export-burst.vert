#version 450
layout(location=0) in vec4 p; layout(location=1) in vec4 q; layout(location=2) in vec4 r;
layout(location=0) out vec4 a; layout(location=1) out vec4 b;
void main(){ gl_Position=p; a=q; b=r; }
