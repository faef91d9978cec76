#include "stand_in.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include <fmt/core.h>
#include <ucontext.h>

#include "weft/graph/runtime/denormals.hpp"
#include "weft/graph/runtime/jit.hpp"

namespace weft::test {
namespace {

using device::Count;

constexpr std::byte poison{0xff};

/// The threads of one block, as coroutines.
class ThreadBlock {
 public:
  explicit ThreadBlock(Count threads) : threads_(static_cast<std::size_t>(threads)) {}

  void run(const std::function<void(Count thread)>& body) {
    current = this;
    body_ = &body;
    finished_ = 0;
    for (Thread& thread : threads_) {
      if (getcontext(&thread.context) != 0) throw std::runtime_error("cannot make a coroutine");
      thread.context.uc_stack = {.ss_sp = thread.stack->data(), .ss_size = thread.stack->size()};
      thread.context.uc_link = &scheduler_;
      makecontext(&thread.context, start, 0);
    }
    // Either order of the threads would hide some races, so it changes from block to block.
    backwards_ = !backwards_;
    while (finished_ == 0) {
      for (std::size_t turn = 0; turn < threads_.size(); ++turn) {
        running_ = backwards_ ? threads_.size() - 1 - turn : turn;
        swapcontext(&scheduler_, &threads_[running_].context);
      }
    }
    if (finished_ != threads_.size()) throw std::logic_error("some threads wait at a barrier that others never reach");
  }

  static void barrier() { swapcontext(&current->threads_[current->running_].context, &current->scheduler_); }

 private:
  struct Thread {
    using Stack = std::array<std::byte, 128 << 10>;
    ucontext_t context{};
    std::unique_ptr<Stack> stack = std::make_unique_for_overwrite<Stack>();
  };

  static void start() {
    (*current->body_)(static_cast<Count>(current->running_));
    ++current->finished_;
  }

  static inline thread_local ThreadBlock* current = nullptr;
  std::vector<Thread> threads_;
  ucontext_t scheduler_{};
  const std::function<void(Count)>* body_ = nullptr;
  std::size_t running_ = 0;
  std::size_t finished_ = 0;
  bool backwards_ = false;
};

}  // namespace

device::Allocation StandIn::allocate(Count bytes) {
  const auto memory = std::make_shared<std::vector<std::byte>>(static_cast<std::size_t>(bytes), poison);
  return {memory, memory->data()};
}

void StandIn::upload(std::span<const std::byte> from, std::byte* to) { std::ranges::copy(from, to); }
void StandIn::download(const std::byte* from, std::span<std::byte> to) { std::copy_n(from, to.size(), to.begin()); }

device::Launch StandIn::load(const device::Kernel& kernel) {
  if (kernel.module().shared_bytes > shared_bytes_) throw std::logic_error("the kernel wants too much shared memory");
  const std::string entry_point = fmt::format(
      "@weft = alias i8, ptr @run\n"
      "define internal void @barrier() {{\n  call void inttoptr (i64 {} to ptr)()\n  ret void\n}}\n",
      std::bit_cast<std::intptr_t>(&ThreadBlock::barrier));
  const auto code = compile::MachineCode::of(kernel.llvm_ir + entry_point);
  const auto run = std::bit_cast<compile::GpuFunction>(code.function("weft"));
  return [code, run, threads = kernel.module().threads, bytes = kernel.module().shared_bytes](Count blocks,
                                                                                              device::Arguments a) {
    const FlushDenormals flush;
    ThreadBlock block(threads);
    for (Count number = 0; number < blocks; ++number) {
      std::vector<std::byte> shared(static_cast<std::size_t>(bytes), poison);
      block.run([&](Count thread) {
        run(a.state, a.arenas, a.inputs, a.outputs, a.rows, a.starts, a.records, a.first_block, number, thread,
            shared.data());
      });
    }
  };
}

}  // namespace weft::test
