// An input at the sample, which moves the position there too.
#version 450
layout(location = 0) sample in vec2 v;
layout(location = 0) out vec4 o;
void main() {
    o = vec4(v, gl_FragCoord.xy);
}
