// Outputs that are indexed, read back, partly written and captured.
#version 450
layout(location = 0) in mat3 basis;
layout(location = 3) in ivec2 pick;
layout(location = 0) out vec3 corners[6];
layout(location = 6, xfb_buffer = 1, xfb_offset = 16, xfb_stride = 32) out vec4 captured;
layout(location = 7) flat out ivec2 echo;
invariant gl_Position;
out float gl_ClipDistance[5];

void main() {
    for (int i = 0; i < 6; i++) corners[i] = basis[i % 3] * float(i);
    corners[uint(pick.x) % 6u].y = 1.0;
    gl_ClipDistance[pick.y & 3] = basis[pick.y & 1].z;
    gl_Position = vec4(corners[2] + corners[uint(pick.y) % 6u], gl_VertexIndex);
    echo.y = pick.x;
    if (pick.y > 0) return;
    captured = gl_Position * determinant(basis);
}
