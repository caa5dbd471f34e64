/* Runs a compute shader once with specialisation constant 0 set to 10, and prints the word that it writes. */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define OK(call)                                                                                                       \
    do {                                                                                                               \
        if ((call) != VK_SUCCESS) {                                                                                    \
            fprintf(stderr, "failed: %s\n", #call);                                                                    \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)
#define INFO(type, name, ...) &(Vk##type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__}

static VkDevice open_device(void) {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    OK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .flags = 0), NULL, &instance));
    OK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    const void *queue =
        INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
    OK(vkCreateDevice(physical,
                      INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = queue),
                      NULL, &device));
    return device;
}

static VkPipeline make_pipeline(VkDevice device, VkPipelineLayout layout) {
    static uint32_t code[4096];
    const size_t size = fread(code, 1, sizeof code, stdin);
    const VkSpecializationInfo values = {1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &(uint32_t){10}};
    VkPipelineShaderStageCreateInfo stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .pName = "main",
                                             .pSpecializationInfo = &values};
    VkPipeline pipeline;
    OK(vkCreateShaderModule(device,
                            INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code),
                            NULL, &stage.module));
    OK(vkCreateComputePipelines(
        device, VK_NULL_HANDLE, 1,
        INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout), NULL,
        &pipeline));
    return pipeline;
}

/* A set with one storage buffer, which is mapped at `*word`. All of lavapipe's memory can be mapped. */
static VkDescriptorSet make_set(VkDevice device, VkDescriptorSetLayout layout, void **word) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorBufferInfo buffer = {.range = VK_WHOLE_SIZE};
    VkDeviceMemory memory;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    OK(vkCreateBuffer(
        device, INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = 4, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
        NULL, &buffer.buffer));
    OK(vkAllocateMemory(device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = 4096), NULL, &memory));
    OK(vkBindBufferMemory(device, buffer.buffer, memory, 0));
    OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, word));
    OK(vkCreateDescriptorPool(device,
                              INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                   .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){type, 1}),
                              NULL, &pool));
    OK(vkAllocateDescriptorSets(device,
                                INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                     .descriptorSetCount = 1, .pSetLayouts = &layout),
                                &set));
    vkUpdateDescriptorSets(device, 1,
                           INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1,
                                .descriptorType = type, .pBufferInfo = &buffer),
                           0, NULL);
    return set;
}

int main(void) {
    VkDevice device = open_device();
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                                                  NULL};
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    OK(vkCreateDescriptorSetLayout(device,
                                   INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                        .bindingCount = 1, .pBindings = &binding),
                                   NULL, &set_layout));
    OK(vkCreatePipelineLayout(
        device,
        INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout),
        NULL, &layout));
    void *word;
    VkDescriptorSet set = make_set(device, set_layout, &word);

    VkCommandPool pool;
    VkCommandBuffer commands;
    OK(vkCreateCommandPool(device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0), NULL, &pool));
    OK(vkAllocateCommandBuffers(
        device,
        INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
        &commands));
    OK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, make_pipeline(device, layout));
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    OK(vkEndCommandBuffer(commands));

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
                     VK_NULL_HANDLE));
    OK(vkQueueWaitIdle(queue));
    printf("%u\n", *(uint32_t *)word);
    return 0;
}
