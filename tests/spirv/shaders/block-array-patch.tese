// An array of blocks from the patch.
#version 450
layout(triangles) in;
layout(location = 0) patch in Edge { vec4 bend; } edges[2];
void main() { gl_Position = edges[0].bend + edges[1].bend; }
