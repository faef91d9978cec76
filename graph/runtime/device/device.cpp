#include "weft/graph/runtime/device/device.hpp"

#include <atomic>

#include "weft/graph/runtime/device/cuda.hpp"

namespace weft::device {
namespace {

std::atomic<Device*> chosen = nullptr;

}  // namespace

Device& current_device() {
  Device* device = chosen;
  return device != nullptr ? *device : cuda_device();
}

UsingDevice::UsingDevice(Device& device) : previous_(chosen.exchange(&device)) {}
UsingDevice::~UsingDevice() { chosen = previous_; }

}  // namespace weft::device
