#pragma once

#include <atomic>
#include <string>

#include "weft/graph/compile/emit/loops.hpp"

namespace weft::compile {

/// The signature of each printed function. It returns 0, the status with which `host` failed, or `cancelled_status`
/// once it finds `stop` set.
using HostCall = std::int32_t (*)(void* context, std::int64_t request);
using NativeFunction = std::int32_t (*)(std::byte* arena, const double* const* inputs, double* const* outputs,
                                        const std::uint32_t* rows, const std::uint32_t* starts, std::int64_t records,
                                        std::int64_t thread, std::int64_t threads, HostCall host, void* context,
                                        const std::atomic<bool>* stop);
inline constexpr std::int32_t cancelled_status = -1;

/// For a GPU the function is internal and as follows. Whoever adds a way in also defines `void @barrier()`. `block`
/// counts within a launch, which begins at `first_block` of all that the members need.
using GpuFunction = void (*)(std::byte* state, std::byte* arenas, std::byte* inputs, std::byte* outputs,
                             std::byte* rows, std::byte* starts, std::int64_t records, std::int64_t first_block,
                             std::int64_t block, std::int64_t thread, std::byte* shared);

/// LLVM IR text for a module whose arena is planned. No text of the user's appears in it.
std::string print_llvm(const Module& module);

}  // namespace weft::compile
