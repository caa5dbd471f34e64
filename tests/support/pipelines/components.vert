#version 450
// The last channels of a location go to the first bytes of a vertex, so they must be moved down.
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 shade;
layout(location = 1, component = 2, xfb_offset = 0) out vec2 high;
layout(location = 2, component = 3, xfb_offset = 8) out float last;
void main() {
    gl_Position = position;
    shade = colour;
    high = position.xy * colour.zw;
    last = colour.y;
}
