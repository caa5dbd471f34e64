#version 450
layout(quads) in;
layout(location = 0) in vec4 corners[];
layout(location = 0) out vec4 shade;
void main() {
    gl_Position = mix(gl_in[0].gl_Position, gl_in[2].gl_Position, gl_TessCoord.y);
    shade = corners[1] + vec4(gl_TessLevelOuter[0], gl_TessLevelOuter[3], gl_TessLevelInner[0], gl_TessLevelInner[1]);
}
