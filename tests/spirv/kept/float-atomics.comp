#version 450
// keeps: AtomicFAddEXT
// refused: atomic arithmetic on floats
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { float sum, terms[4]; };

void main() {
    atomicAdd(sum, terms[gl_GlobalInvocationID.x]);
}
