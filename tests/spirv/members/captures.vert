// A captured array of blocks and a captured nested struct, written at run-time indices and whole.
#version 450
struct Trail { uint count; vec2 ends[2]; };
struct Smoke { float size; Trail trail; mat2 spin; };
layout(location = 0) in vec4 p;
layout(location = 1) in int pick;
#ifdef PLAIN
#define SPARK(n) layout(location = 2 * n, xfb_buffer = n, xfb_offset = 0) flat out int age##n; \
    layout(location = 2 * n + 1, xfb_buffer = n, xfb_offset = 4) invariant out vec2 speed##n;
SPARK(0) SPARK(1)
layout(location = 4, xfb_buffer = 2, xfb_offset = 8) flat out float size;
layout(location = 5, xfb_buffer = 2, xfb_offset = 12) flat out uint count;
layout(location = 6, xfb_buffer = 2, xfb_offset = 16) flat out vec2 ends[2];
layout(location = 8, xfb_buffer = 2, xfb_offset = 32) flat out mat2 spin;
struct Spark { int age; vec2 speed; } spark[2];
Smoke smoke;
#else
layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out Spark { flat int age; invariant vec2 speed; } spark[2];
layout(location = 4, xfb_buffer = 2, xfb_offset = 8) flat out Smoke smoke;
#endif

void main() {
    int i = pick & 1;
    spark[i].age = pick + 5;
    spark[1 - i].age = 9;
    spark[0].speed = p.xy;
    spark[1].speed = p.zw;
    spark[i].speed[1 - i] = spark[1 - i].speed.x;
    smoke = Smoke(p.w, Trail(7u, vec2[2](p.yx, p.wz)), mat2(p));
    smoke.trail.ends[i].y = 4.0;
    gl_Position = p;
#ifdef PLAIN
    age0 = spark[0].age, speed0 = spark[0].speed, age1 = spark[1].age, speed1 = spark[1].speed;
    size = smoke.size, count = smoke.trail.count, ends = smoke.trail.ends, spin = smoke.spin;
#endif
}
