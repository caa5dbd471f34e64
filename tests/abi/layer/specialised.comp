// Writes 3 * (1 + its constant), or with -DFIXED 3 * (1 + 7). With -DSIZES_AN_ARRAY the library needs its value.
#version 450

#ifdef FIXED
const uint chosen = 7;
#else
layout(constant_id = 0) const uint chosen = 7;
#endif

layout(binding = 0) buffer Result {
    uint result;
#ifdef SIZES_AN_ARRAY
    uint unused[chosen];
#endif
};

void main() {
    result = 3 * (gl_NumWorkGroups.x + chosen);
}
