// Four rows from one index.
#version 450
layout(binding=0) uniform U { mat4 vp; ivec4 n; mat4 bones[8]; } u;
layout(location=0) in vec4 p; layout(location=1) in vec4 q;
layout(location=0) out vec4 a;
void main(){ gl_Position=u.vp*(u.bones[int(q.x*7.0)]*p); a=q; }
