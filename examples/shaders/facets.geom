// Gives each triangle of a terrain the normal of its own plane.
#version 450

layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

layout(location = 0) in vec2 uv[];
layout(location = 2) in vec3 to_eye[];
layout(location = 0) out vec2 out_uv;
layout(location = 1) out vec3 out_normal;
layout(location = 2) out vec3 out_to_eye;

void main() {
    vec3 plane = cross(to_eye[1] - to_eye[0], to_eye[2] - to_eye[0]);
    for (int corner = 0; corner < 3; corner++) {
        gl_Position = gl_in[corner].gl_Position;
        out_uv = uv[corner];
        out_normal = plane;
        out_to_eye = to_eye[corner];
        EmitVertex();
    }
}
