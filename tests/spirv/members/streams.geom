// A captured array of blocks in a second stream, and members that share a location.
#version 450
layout(lines) in;
layout(points, max_vertices = 2) out;
#ifdef PLAIN
layout(location = 3, component = 2) in vec2 uv[];
layout(location = 3, component = 0) in float depth[];
layout(location = 0, stream = 1, xfb_buffer = 1, xfb_offset = 4) out float age0;
layout(location = 1, stream = 1, xfb_buffer = 2, xfb_offset = 4) out float age1;
#else
in Vertex { layout(location = 3, component = 2) vec2 uv; layout(location = 3, component = 0) float depth; } ends[];
layout(location = 0, stream = 1, xfb_buffer = 1, xfb_offset = 4) out Spark { float age; } spark[2];
#endif

void main() {
    int i = gl_PrimitiveIDIn & 1;
#ifdef PLAIN
    age0 = i == 0 ? uv[i].y : depth[1];
    age1 = i == 0 ? depth[1] : uv[i].y;
#else
    spark[i].age = ends[i].uv.y;
    spark[1 - i].age = ends[1].depth;
#endif
    EmitStreamVertex(1);
}
