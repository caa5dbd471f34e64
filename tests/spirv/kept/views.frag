#version 450
// keeps: BuiltIn 4440; BuiltIn 4438; BuiltIn 4444
#extension GL_EXT_device_group : require
#extension GL_EXT_fragment_shading_rate : require
#extension GL_EXT_multiview : require
layout(location = 0) out ivec4 numbers;

void main() {
    numbers = ivec4(gl_ViewIndex, gl_DeviceIndex, gl_ShadingRateEXT, gl_ViewIndex + 7);
}
