#version 450
// Two captured variables share a location.
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 shade;
layout(location = 1, component = 2, xfb_offset = 0) out vec2 high;
layout(location = 1, component = 0, xfb_offset = 12) out vec2 low;
void main() {
    gl_Position = position;
    shade = colour;
    high = position.xy * colour.zw;
    low = position.zw - colour.xy;
}
