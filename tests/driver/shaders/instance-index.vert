// It needs the base instance, for which Mesa 25 has no place.
#version 450
layout(location=0) out int o;void main(){gl_Position=vec4(0);o=gl_InstanceIndex;}
