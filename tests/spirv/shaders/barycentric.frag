// A built-in whose extension has no capability.
#version 450
#extension GL_AMD_shader_explicit_vertex_parameter : require
layout(location = 0) out vec2 colour;
void main() { colour = gl_BaryCoordSmoothAMD; }
