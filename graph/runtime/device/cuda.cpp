#include "weft/graph/runtime/device/cuda.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include <fmt/core.h>

#include "weft/graph/runtime/device/driver.hpp"
#include "weft/graph/runtime/jit.hpp"
#include "weft_features.hpp"

namespace weft::device {
namespace {

/// All that is particular to NVPTX: how a thread finds its place, its shared memory and its barrier.
constexpr const char* entry_point = R"(
@shared = external addrspace(3) global [0 x i8], align 64
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()

define internal void @barrier() #0 {
  call void @llvm.nvvm.barrier0()
  ret void
}

define ptx_kernel void @weft(ptr %state, ptr %arenas, ptr %inputs, ptr %outputs, ptr %rows, ptr %starts, i64 %records,
                             i64 %first_block) #0 {
  %ctaid = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = zext i32 %ctaid to i64
  %thread = zext i32 %tid to i64
  %shared = addrspacecast ptr addrspace(3) @shared to ptr
  call void @run(ptr %state, ptr %arenas, ptr %inputs, ptr %outputs, ptr %rows, ptr %starts, i64 %records,
                 i64 %first_block, i64 %block, i64 %thread, ptr %shared)
  ret void
}
)";

/// This process's number among those that `mpirun` or `srun` has started on this machine; 0 if neither has.
int local_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): Weft never sets the environment
    if (const char* rank = std::getenv(name)) return static_cast<int>(std::strtol(rank, nullptr, 10));
  }
  return 0;
}

auto addresses_of(auto&... items) { return std::array{static_cast<void*>(&items)...}; }

/// Everything goes through the default stream of the primary context, which orders the calls of all threads.
class Cuda final : public Device {
 public:
  Cuda() {
    int status = driver_.init(0);
    int cards = 0;
    if (status == 0) status = driver_.count_devices(&cards);
    if (status == 0) status = driver_.get_device(&device_, local_rank() % std::max(cards, 1));
    if (status == 0) status = driver_.retain_context(&context_, device_);
    if (status != 0) throw Error("there is no usable GPU: " + describe(status), {}, "train on the CPU");
    if (attribute(Driver::compute_capability_major) < 7) throw Error("the GPU's compute capability is below 7.0");
  }

  [[nodiscard]] Count shared_bytes() const override { return attribute(Driver::most_shared_bytes); }

  Allocation allocate(Count bytes) override {
    Driver::Address address = 0;
    const auto size = static_cast<std::size_t>(std::max<Count>(bytes, 1));
    call(fmt::format("allocate {} bytes", size), driver_.allocate, &address, size);
    return {std::bit_cast<std::byte*>(address), [this, address](std::byte*) { release(driver_.free, address); }};
  }

  void upload(std::span<const std::byte> from, std::byte* to) override {
    call("take data", driver_.upload, std::bit_cast<Driver::Address>(to), from.data(), from.size());
  }

  void download(const std::byte* from, std::span<std::byte> to) override {
    call("give results", driver_.download, to.data(), std::bit_cast<Driver::Address>(from), to.size());
  }

  Launch load(const Kernel& kernel) override {
    const auto threads = static_cast<unsigned>(kernel.module().threads);
    const auto shared = static_cast<unsigned>(kernel.module().shared_bytes);
    Driver::Handle loaded = nullptr;
    call("load a kernel", driver_.load_module, &loaded, ptx_of(kernel).c_str());
    const std::shared_ptr<void> module(loaded, [this](Driver::Handle done) { release(driver_.unload_module, done); });
    Driver::Handle function = nullptr;
    call("load a kernel", driver_.get_function, &function, loaded, "weft");
    call("reserve shared memory", driver_.set_function_attribute, function, Driver::dynamic_shared_bytes,
         static_cast<int>(shared));
    return [this, module, function, threads, shared](Count blocks, Arguments a) {
      auto parameters =
          addresses_of(a.state, a.arenas, a.inputs, a.outputs, a.rows, a.starts, a.records, a.first_block);
      call("start a kernel", driver_.launch, function, static_cast<unsigned>(blocks), 1U, 1U, threads, 1U, 1U, shared,
           nullptr, parameters.data(), nullptr);
    };
  }

 private:
  [[nodiscard]] std::string describe(int status) const {
    const char* text = nullptr;
    return driver_.get_error_string(status, &text) == 0 ? text : fmt::format("CUDA error {}", status);
  }

  /// Each host thread has a current context of its own.
  template <class Function, class... Args>
  void call(std::string_view purpose, Function function, Args... args) const {
    int status = driver_.set_context(context_);
    if (status == 0) status = function(args...);
    if (status != 0) throw Failure(fmt::format("the GPU could not {}: {}", purpose, describe(status)));
  }

  /// Waits for kernels that may still use it. A destructor has no one to tell of a failure.
  template <class Resource>
  void release(int (*function)(Resource), Resource resource) const noexcept {
    driver_.set_context(context_);
    driver_.synchronize();
    function(resource);
  }

  [[nodiscard]] int attribute(int which) const {
    int value = 0;
    call("describe itself", driver_.get_device_attribute, &value, which, device_);
    return value;
  }

  Driver driver_;
  int device_ = 0;
  Driver::Handle context_ = nullptr;
};

}  // namespace

std::string ptx_of(const Kernel& kernel) { return compile::compile_to_ptx(kernel.llvm_ir + entry_point); }

Device& cuda_device() {
  if constexpr (!WEFT_WITH_GPU) throw missing_feature("there is no usable GPU: training on one", "gpu");
  // Never destroyed, since executors may outlast it at exit.
  static auto& device = *new Cuda;
  return device;
}

}  // namespace weft::device
