#version 450
layout(triangles, cw, fractional_odd_spacing) in;
layout(location = 0) in vec4 corners[];
layout(location = 0) out vec4 shade;
void main() {
    gl_Position = mix(gl_in[0].gl_Position, gl_in[2].gl_Position, gl_TessCoord.y);
    shade = mat3x4(corners[0], corners[1], corners[2]) * gl_TessCoord;
}
