// An array of arrays of blocks with mixed qualifiers, indexed at run time.
#version 450
layout(location = 0) flat in ivec2 pick;
#ifdef PLAIN
#define LAYER(n, at) layout(location = at) flat in int id##n; layout(location = at + 1) in vec2 ramp##n; \
    layout(location = at + 2) flat in float tint##n; layout(location = at + 3) noperspective centroid in float glow##n[2];
LAYER(0, 1) LAYER(1, 6) LAYER(2, 11) LAYER(3, 16)
struct Layer { int id; vec2 ramp; float tint; float glow[2]; } layer[2][2];
#define FILL(n) layer[n / 2][n % 2] = Layer(id##n, ramp##n, tint##n, glow##n);
#else
layout(location = 1) in Layer { flat int id; vec2 ramp; flat float tint; noperspective centroid float glow[2]; } layer[2][2];
#define FILL(n)
#endif
layout(location = 0) out vec4 fixed_place;
layout(location = 1) out vec4 chosen;

void main() {
    FILL(0) FILL(1) FILL(2) FILL(3)
    int i = pick.x & 1, j = pick.y & 1;
    fixed_place = vec4(layer[1][0].id, dFdx(layer[1][0].tint), dFdx(layer[0][1].ramp.y), layer[1][1].glow[1]);
    chosen = vec4(layer[i][j].id, layer[j][1].ramp[i], layer[0][i].tint, layer[i][j].glow[1 - i]);
}
