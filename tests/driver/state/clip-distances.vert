// Two clip distances.
#version 450
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 a;
out float gl_ClipDistance[2];
void main() {
    gl_Position = p;
    a = p * 0.5;
    gl_ClipDistance[0] = p.x;
    gl_ClipDistance[1] = p.y;
}
