#version 450
// keeps: BuiltIn 4440
#extension GL_EXT_device_group : require
#extension GL_EXT_multiview : require
layout(binding = 0) uniform Eyes { mat4 eyes[3]; };
layout(location = 0) in vec4 position;

void main() {
    gl_Position = eyes[gl_ViewIndex + gl_DeviceIndex] * position;
}
