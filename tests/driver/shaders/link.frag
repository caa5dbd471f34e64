// The partner of link.vert.
#version 450

layout(location = 2) in vec3 partly_read;
layout(location = 5) flat in int number;
in float gl_ClipDistance[1];
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(partly_read.xz, 10 * number + gl_Layer, gl_ClipDistance[0]);
}
