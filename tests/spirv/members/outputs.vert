// An array of blocks with a nested struct, written and read back at run-time indices.
#version 450
struct Trail { uint count; vec2 end; };
layout(location = 0) in vec4 p;
layout(location = 1) in int pick;
#ifdef PLAIN
#define SPARK(n) layout(location = 3 * n) noperspective out float age##n; \
    layout(location = 3 * n + 1) flat out uint count##n; layout(location = 3 * n + 2) flat out vec2 end##n;
SPARK(0) SPARK(1)
struct Spark { float age; Trail trail; } spark[2];
#else
layout(location = 0) out Spark { noperspective float age; flat Trail trail; } spark[2];
#endif

void main() {
    int i = pick & 1;
    spark[i].age = p.x, spark[1 - i].age = p.y;
    spark[i].trail = Trail(7u, p.zw);
    spark[1 - i].trail = spark[i].trail;
    spark[1].trail.count += uint(pick);
    spark[i].trail.end[1 - i] = spark[0].age;
    gl_Position = p;
#ifdef PLAIN
    age0 = spark[0].age, count0 = spark[0].trail.count, end0 = spark[0].trail.end;
    age1 = spark[1].age, count1 = spark[1].trail.count, end1 = spark[1].trail.end;
#endif
}
