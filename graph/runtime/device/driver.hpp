#pragma once

#include <string>

#include <dlfcn.h>

#include "weft/graph/ir/error.hpp"

namespace weft::device {

/// The part of NVIDIA's driver API that Weft uses, found at run time so that building needs no toolkit. Each function
/// returns 0 or an error code.
class Driver {
  /// Converts to a function of whatever type it initialises.
  struct Symbol {
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
    void* address;
  };

  [[nodiscard]] Symbol find(const std::string& name) const {
    if (library_ == nullptr) {
      throw Error("there is no usable GPU: NVIDIA's driver, libcuda.so.1, cannot be loaded", {}, "train on the CPU");
    }
    void* address = dlsym(library_, name.c_str());
    if (address == nullptr) throw Error("there is no usable GPU: NVIDIA's driver lacks " + name, {}, "update it");
    return {address};
  }

  void* library_ = dlopen("libcuda.so.1", RTLD_NOW);

 public:
  using Handle = void*;                // of a context, module, function or stream
  using Address = unsigned long long;  // CUdeviceptr

  static constexpr int compute_capability_major = 75;  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
  static constexpr int most_shared_bytes = 97;         // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
  static constexpr int dynamic_shared_bytes = 8;       // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES

  int (*init)(unsigned flags) = find("cuInit");
  int (*get_error_string)(int status, const char** text) = find("cuGetErrorString");
  int (*count_devices)(int* count) = find("cuDeviceGetCount");
  int (*get_device)(int* device, int number) = find("cuDeviceGet");
  int (*get_device_attribute)(int* value, int attribute, int device) = find("cuDeviceGetAttribute");
  int (*retain_context)(Handle* context, int device) = find("cuDevicePrimaryCtxRetain");
  int (*set_context)(Handle context) = find("cuCtxSetCurrent");
  int (*synchronize)() = find("cuCtxSynchronize");
  int (*allocate)(Address* address, std::size_t bytes) = find("cuMemAlloc_v2");
  int (*free)(Address address) = find("cuMemFree_v2");
  int (*upload)(Address to, const void* from, std::size_t bytes) = find("cuMemcpyHtoD_v2");
  int (*download)(void* to, Address from, std::size_t bytes) = find("cuMemcpyDtoH_v2");
  int (*load_module)(Handle* module, const void* ptx) = find("cuModuleLoadData");
  int (*unload_module)(Handle module) = find("cuModuleUnload");
  int (*get_function)(Handle* function, Handle module, const char* name) = find("cuModuleGetFunction");
  int (*set_function_attribute)(Handle function, int attribute, int value) = find("cuFuncSetAttribute");
  int (*launch)(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                unsigned block_z, unsigned shared_bytes, Handle stream, void** parameters,
                void** extra) = find("cuLaunchKernel");
};

}  // namespace weft::device
