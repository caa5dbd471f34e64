// With --aml, glslang numbers the varyings by order, where GLSL 3.30 matches names.
#version 330 core
layout(location=0) in vec4 pos; layout(location=1) in vec4 c0; layout(location=2) in vec4 c1;
out vec4 colour; out vec4 fog;
void main(){ gl_Position=pos; colour=c0; fog=c1; }
