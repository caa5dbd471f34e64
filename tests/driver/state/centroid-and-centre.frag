// Inputs at the centroid and at the centre, with and without perspective.
#version 450
layout(location = 0) centroid in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 2) centroid noperspective in vec4 c;
layout(location = 3) noperspective in vec4 d;
layout(location = 0) out vec4 o;
void main() {
    o = vec4(d.x, c.y, b.z, a.w);
}
