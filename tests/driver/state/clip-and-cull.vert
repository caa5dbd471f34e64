// Clip and cull distances, in both vectors.
#version 450
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 a;
out float gl_ClipDistance[3];
out float gl_CullDistance[2];
void main() {
    gl_Position = a = p;
    gl_ClipDistance = float[](p.x, p.y, p.z);
    gl_CullDistance = float[](p.w, -p.x);
}
