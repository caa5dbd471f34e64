// The partner of crossed-varyings.vert.
#version 330 core
in vec4 fog; in vec4 colour; out vec4 o;
void main(){ o=fog*0.25+colour; }
