// An input at the centroid, beside the position at the centre.
#version 450
layout(location = 0) centroid in vec2 v;
layout(location = 0) out vec4 o;
void main() {
    o = vec4(v, gl_FragCoord.xy);
}
