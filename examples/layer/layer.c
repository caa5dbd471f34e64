/* A Vulkan layer that passes each shader module through the optimiser, and logs what came of it on stderr.
 *
 * Whenever the library refuses a module, the driver gets the original. Specialisation constants stay open for the
 * pipeline, so a module in which one sizes an array is among those.
 */
#include <kiln.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

enum { LOADER_INTERFACE = 2, MOST_BUFFER_BYTES = 64 << 20 };

/* Gives the new module, of `report->written` bytes, to be freed; or NULL, with the reason in the report. */
static uint32_t *rewrite(const VkShaderModuleCreateInfo *info, kiln_report *report) {
    /* The layer does not follow the device's features, so it assumes robust access. */
    kiln_options options = KILN_INIT(kiln_options);
    options.flags = KILN_CHECKED_BOUNDS;
    for (size_t size = kiln_memory_estimate(info->codeSize); size <= MOST_BUFFER_BYTES; size *= 2) {
        /* The first half takes the new module, and the work is done in the second. */
        char *memory = malloc(2 * size);
        if (!memory) break;
        kiln_optimize_spirv(info->pCode, info->codeSize, memory, size, memory + size, size, &options, report);
        if (report->status == KILN_OK) return (uint32_t *)memory;
        free(memory);
        if (report->status != KILN_NO_ROOM) break;
    }
    return NULL;
}

/* The next layer's calls, for one instance or device. */
typedef struct next_calls {
    struct next_calls *later;
    void *key;
    PFN_vkGetInstanceProcAddr get_instance_proc;
    PFN_vkGetDeviceProcAddr get_device_proc;
    PFN_vkCreateShaderModule create_shader_module;
    PFN_vkDestroyInstance destroy_instance;
    PFN_vkDestroyDevice destroy_device;
    VkInstance instance;
} next_calls;

static next_calls *known;
static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;

/* A handle starts with the loader's table, which an instance shares with its physical devices. */
static void *key_of(const void *handle) { return *(void *const *)handle; }

static void remember(next_calls *calls, const void *handle) {
    calls->key = key_of(handle);
    pthread_mutex_lock(&known_lock);
    calls->later = known;
    known = calls;
    pthread_mutex_unlock(&known_lock);
}

/* Copies the calls for a handle, and with `forget` drops them. */
static next_calls recall(const void *handle, int forget) {
    pthread_mutex_lock(&known_lock);
    next_calls **link = &known;
    while ((*link)->key != key_of(handle)) link = &(*link)->later;
    next_calls calls = **link;
    if (forget) {
        free(*link);
        *link = calls.later;
    }
    pthread_mutex_unlock(&known_lock);
    return calls;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_shader_module(VkDevice device, const VkShaderModuleCreateInfo *info,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkShaderModule *module) {
    VkShaderModuleCreateInfo handed_on = *info;
    kiln_report report = KILN_INIT(kiln_report);
    uint32_t *code = rewrite(info, &report);
    if (code) {
        handed_on.pCode = code;
        handed_on.codeSize = (size_t)report.written;
        fprintf(stderr, "kiln layer: optimised a module of %zu bytes into %zu\n", info->codeSize, handed_on.codeSize);
    } else {
        char text[256];
        size_t length = kiln_report_text(&report, text, sizeof text);
        fprintf(stderr, "kiln layer: kept a module of %zu bytes: %s\n", info->codeSize, length ? text : "no memory");
    }
    VkResult result = recall(device, 0).create_shader_module(device, &handed_on, allocator, module);
    free(code);
    return result;
}

/* The loader's link to the next layer. The structs for an instance and a device start alike. */
static void *find_link(const void *chain, VkStructureType type) {
    const VkLayerInstanceCreateInfo *item = chain;
    while (item && (item->sType != type || item->function != VK_LAYER_LINK_INFO)) item = item->pNext;
    return (void *)item;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkInstance *instance) {
    VkLayerInstanceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    if (!link) return VK_ERROR_INITIALIZATION_FAILED;
    next_calls *calls = calloc(1, sizeof *calls);
    if (!calls) return VK_ERROR_OUT_OF_HOST_MEMORY;
    calls->get_instance_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    PFN_vkVoidFunction create = calls->get_instance_proc(NULL, "vkCreateInstance");
    VkResult result = ((PFN_vkCreateInstance)create)(info, allocator, instance);
    if (result != VK_SUCCESS) {
        free(calls);
        return result;
    }
    calls->instance = *instance;
    calls->destroy_instance = (PFN_vkDestroyInstance)calls->get_instance_proc(*instance, "vkDestroyInstance");
    remember(calls, *instance);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator, VkDevice *device) {
    VkLayerDeviceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    if (!link) return VK_ERROR_INITIALIZATION_FAILED;
    next_calls *calls = calloc(1, sizeof *calls);
    if (!calls) return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkLayerDeviceLink *next = link->u.pLayerInfo;
    link->u.pLayerInfo = next->pNext;
    calls->get_device_proc = next->pfnNextGetDeviceProcAddr;
    PFN_vkVoidFunction create = next->pfnNextGetInstanceProcAddr(recall(physical, 0).instance, "vkCreateDevice");
    VkResult result = ((PFN_vkCreateDevice)create)(physical, info, allocator, device);
    if (result != VK_SUCCESS) {
        free(calls);
        return result;
    }
    calls->create_shader_module = (PFN_vkCreateShaderModule)calls->get_device_proc(*device, "vkCreateShaderModule");
    calls->destroy_device = (PFN_vkDestroyDevice)calls->get_device_proc(*device, "vkDestroyDevice");
    remember(calls, *device);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance instance, const VkAllocationCallbacks *allocator) {
    if (instance) recall(instance, 1).destroy_instance(instance, allocator);
}

static VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice device, const VkAllocationCallbacks *allocator) {
    if (device) recall(device, 1).destroy_device(device, allocator);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc(VkDevice device, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)get_device_proc;
    if (strcmp(name, "vkCreateShaderModule") == 0) return (PFN_vkVoidFunction)create_shader_module;
    if (strcmp(name, "vkDestroyDevice") == 0) return (PFN_vkVoidFunction)destroy_device;
    return device ? recall(device, 0).get_device_proc(device, name) : NULL;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_proc(VkInstance instance, const char *name) {
    if (strcmp(name, "vkGetInstanceProcAddr") == 0) return (PFN_vkVoidFunction)get_instance_proc;
    if (strcmp(name, "vkCreateInstance") == 0) return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkDestroyInstance") == 0) return (PFN_vkVoidFunction)destroy_instance;
    if (strcmp(name, "vkCreateDevice") == 0) return (PFN_vkVoidFunction)create_device;
    PFN_vkVoidFunction ours = get_device_proc(NULL, name);
    return ours || !instance ? ours : recall(instance, 0).get_instance_proc(instance, name);
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
    if (interface->loaderLayerInterfaceVersion < LOADER_INTERFACE) return VK_ERROR_INITIALIZATION_FAILED;
    interface->loaderLayerInterfaceVersion = LOADER_INTERFACE;
    interface->pfnGetInstanceProcAddr = get_instance_proc;
    interface->pfnGetDeviceProcAddr = get_device_proc;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
