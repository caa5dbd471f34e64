// A pixel that is discarded, or only helps, writes nothing afterwards, even inside an if.
#version 450

layout(location = 0) in vec4 value;
layout(binding = 0) buffer Counts {
    uint before, inside, after;
    vec4 last;
};
layout(location = 1) out vec4 colour;

void main() {
    atomicAdd(before, 1);
    if (value.x > 0.6) discard;
    if (value.y > 0.4) inside += 1;
    colour = vec4(atomicAdd(after, 3));
    last = value;
}
