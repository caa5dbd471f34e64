// A captured struct with a double in it starts and ends on eight bytes.
#version 450
struct Mass { float share; double whole; float rest; };
struct Body { float first; Mass mass; float last; };
layout(location = 0) in vec4 p;
#ifdef PLAIN
layout(location = 0, xfb_offset = 8) out float first;
layout(location = 1, xfb_offset = 16) out float share;
layout(location = 2, xfb_offset = 24) out double whole;
layout(location = 3, xfb_offset = 32) out float rest;
layout(location = 4, xfb_offset = 40) out float last;
#else
layout(location = 0, xfb_offset = 8) out Body body;
#endif

void main() {
#ifdef PLAIN
    first = p.x, share = p.y, whole = p.z, rest = p.w, last = 2.0;
#else
    body = Body(p.x, Mass(p.y, p.z, p.w), 2.0);
#endif
}
