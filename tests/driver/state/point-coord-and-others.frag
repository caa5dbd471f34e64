// The point coordinate, between varyings and beside the position and the face.
#version 450
layout(location = 0) in vec4 v;
layout(location = 4) flat in vec4 f;
layout(location = 0) out vec4 o;
void main() {
    o = v;
    o += gl_PointCoord.yxxy * 2.0;
    o += gl_FrontFacing ? f : gl_FragCoord;
}
