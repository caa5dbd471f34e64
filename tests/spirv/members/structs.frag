// Arrays of structs with integers and floats, in a block and alone, loaded whole.
#version 450
struct Light { int kind; mat2 turn; };
layout(location = 0) flat in int pick;
#ifdef PLAIN
#define LIGHT(n, at) layout(location = at) flat in int kind##n; layout(location = at + 1) flat in mat2 turn##n;
LIGHT(0, 2) LIGHT(1, 5) LIGHT(2, 9) LIGHT(3, 12)
layout(location = 1) in float fog;
layout(location = 8) centroid in float haze;
#define lights Light[2](Light(kind0, turn0), Light(kind1, turn1))
#define spares Light[2](Light(kind2, turn2), Light(kind3, turn3))
#else
layout(location = 1) in Scene { float fog; flat Light lights[2]; centroid float haze; };
layout(location = 9) flat in Light spares[2];
#endif
layout(location = 0) out vec4 colour;

void main() {
    Light all[2] = spares, one = lights[pick & 1];
    colour = vec4(one.turn * all[1].turn[0], one.kind + 3 * all[0].kind, dFdx(fog) + haze);
}
