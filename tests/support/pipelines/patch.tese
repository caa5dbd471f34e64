#version 450
layout(quads) in;
layout(location = 0) in vec4 corners[];
layout(location = 0) out vec4 shade;
layout(location = 1) patch in vec4 sum;
void main() {
    gl_Position = mix(gl_in[0].gl_Position, gl_in[2].gl_Position, gl_TessCoord.y);
    shade = sum + corners[3] * gl_TessCoord.x;
}
