// An array of blocks for the patch.
#version 450
layout(vertices = 3) out;
layout(location = 0) patch out Edge { vec4 bend; } edges[2];
void main() { edges[0].bend = vec4(1); edges[1].bend = vec4(2); }
