// An array that starts three rows into its block.
#version 450
layout(location=0) in vec4 a; layout(location=0) out vec4 o;
layout(binding=0) uniform U { vec4 k; ivec4 n; uvec4 m; vec4 t[8]; } u;
void main(){ o=u.t[u.n.x]; }
