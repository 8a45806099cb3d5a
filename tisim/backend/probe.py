"""Prints the GPUs that a driver offers, as JSON. Runs as a script of its own.

A driver that has been asked once ignores a later choice of device, and a broken one can kill its process.
"""

import ctypes
import json
import struct
import sys

_VULKAN_DISCRETE_GPU, _VULKAN_CPU_DEVICE = 2, 4


def cuda_devices() -> list[tuple[str, bool, int]]:
    driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    count = ctypes.c_int(0)
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return []
    found = []
    for index in range(count.value):
        name, memory = ctypes.create_string_buffer(256), ctypes.c_size_t(0)
        driver.cuDeviceGetName(name, len(name), index)
        driver.cuDeviceTotalMem_v2(ctypes.byref(memory), index)
        found.append((name.value.decode(), False, memory.value))
    return found


def vulkan_devices() -> list[tuple[str, bool, int]]:
    loader = ctypes.CDLL({"win32": "vulkan-1.dll", "darwin": "libvulkan.1.dylib"}.get(sys.platform, "libvulkan.so.1"))
    empty_request = ctypes.create_string_buffer(struct.pack("i", 1), 64)  # VkInstanceCreateInfo
    instance, count, handles = ctypes.c_void_p(), ctypes.c_uint32(64), (ctypes.c_void_p * 64)()
    if loader.vkCreateInstance(empty_request, None, ctypes.byref(instance)):
        return []
    if loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), handles):
        return []
    found = []
    for handle in handles[: count.value]:
        properties = ctypes.create_string_buffer(4096)  # VkPhysicalDeviceProperties
        loader.vkGetPhysicalDeviceProperties(ctypes.c_void_p(handle), properties)
        kind, name = struct.unpack_from("16xi256s", properties)
        loader.vkGetPhysicalDeviceMemoryProperties(ctypes.c_void_p(handle), properties)
        heaps = [struct.unpack_from("QI", properties, 264 + 16 * k) for k in range(properties.raw[260])]
        memory = max(size * (flags & 1) for size, flags in heaps) * (kind == _VULKAN_DISCRETE_GPU)
        found.append((name.split(b"\0")[0].decode(), kind == _VULKAN_CPU_DEVICE, memory))
    return found


if __name__ == "__main__":
    print(json.dumps({"cuda": cuda_devices, "vulkan": vulkan_devices}[sys.argv[1]]()))
