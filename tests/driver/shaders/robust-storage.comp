// Copies vectors, of which the last may cross a buffer's end.
#version 450
layout(local_size_x=64) in; layout(std430, binding=0) buffer B{vec4 n[]; }; layout(std430, binding=1) buffer C{vec4 o[];
    }; void main(){uint i=gl_GlobalInvocationID.x; o[i]=n[i]; }
