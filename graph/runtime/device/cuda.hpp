#pragma once

#include "weft/graph/runtime/device/device.hpp"

namespace weft::device {

/// The kernel as PTX, with the entry point "weft". This needs no driver.
std::string ptx_of(const Kernel& kernel);

/// Loads NVIDIA's driver when first called, and opens a GPU: the first, or for the ranks on one machine each in turn.
/// Throws `Error` if either is missing.
Device& cuda_device();

}  // namespace weft::device
