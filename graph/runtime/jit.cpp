#include "weft/graph/runtime/jit.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <pthread.h>

#include "weft/graph/compile/llvm.hpp"
#include "weft/graph/ir/cancel.hpp"
#include "weft_features.hpp"

namespace weft::compile {
namespace {

/// Lowering has done the vectorising and unrolling. These only put locals in registers and tidy up addresses.
constexpr const char* host_passes = "function(mem2reg,early-cse,simplifycfg)";
/// Once their alignment is known, the back end merges the loads of a tile's neighbouring elements.
constexpr const char* gpu_passes =
    LLVM_VERSION_MAJOR >= 18 ? "always-inline,function(sroa,early-cse,simplifycfg,infer-address-spaces,infer-alignment)"
                             : "always-inline,function(sroa,early-cse,simplifycfg)";

void check(LLVMErrorRef error) {
  if (error != nullptr) llvm_failed(owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage).get());
}

using Machine = std::unique_ptr<LLVMOpaqueTargetMachine, void (*)(LLVMTargetMachineRef)>;

Machine make_machine(const std::string& triple, const std::string& processor, const std::string& features) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
#if WEFT_WITH_GPU
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
#endif
  });
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, &message) != 0) llvm_failed(take_message(message));
  return {LLVMCreateTargetMachine(target, triple.c_str(), processor.c_str(), features.c_str(), LLVMCodeGenLevelDefault,
                                  LLVMRelocPIC, LLVMCodeModelSmall),
          LLVMDisposeTargetMachine};
}

Machine host_machine() {
  return make_machine(take_message(LLVMGetDefaultTargetTriple()), take_message(LLVMGetHostCPUName()),
                      take_message(LLVMGetHostCPUFeatures()));
}

auto compile(const std::string& llvm_ir, const Machine& machine, const char* passes, LLVMCodeGenFileType kind) {
  const auto context = owned(LLVMContextCreate(), LLVMContextDispose);
  const auto module = parse_llvm(context.get(), llvm_ir);
  LLVMSetModuleDataLayout(module.get(), owned(LLVMCreateTargetDataLayout(machine.get()), LLVMDisposeTargetData).get());

  const auto options = owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  check(LLVMRunPasses(module.get(), passes, machine.get(), options.get()));
  throw_if_cancelled();
  LLVMMemoryBufferRef code = nullptr;
  char* message = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module.get(), kind, &message, &code) != 0)
    llvm_failed(take_message(message));
  return owned(code, LLVMDisposeMemoryBuffer);
}

std::atomic<int> running_compiles = 0;

/// LLVM's statics must outlive its threads. The main thread's own objects are destroyed before any static one, so one
/// of those waits. A child of `fork` has none of the threads.
[[maybe_unused]] const int waits_at_exit = [] {
  struct Waiter {
    ~Waiter() {
      while (running_compiles > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  thread_local const Waiter waiter;
  return pthread_atfork(nullptr, nullptr, [] { running_compiles = 0; });
}();

/// LLVM cannot be interrupted. So if the caller can be cancelled, `work` runs on a thread that the caller may abandon,
/// and it must own all that it reads.
template <class Work>
auto abandonable(Work work) {
  if (!CancelScope::token().stop_possible()) return work();
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  // It counts the compile for as long as the thread holds it.
  ++running_compiles;
  const std::shared_ptr<void> counted(nullptr, [](void*) { --running_compiles; });
  std::thread([counted, task = std::move(task), token = CancelScope::token()]() mutable {
    const CancelScope scope(token);
    std::exchange(task, {})();
  }).detach();
  while (result.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) throw_if_cancelled();
  return result.get();
}

}  // namespace

Target host_target() {
  const std::string features = take_message(LLVMGetHostCPUFeatures()) + ",";
  const auto has = [&](const char* feature) { return features.find(feature) != std::string::npos; };
  if (has("+avx512f,")) return {.vector_bytes = 64, .registers = 32};
  if (has("+avx2,")) return {.vector_bytes = 32, .registers = 16};
  return {.vector_bytes = 16, .registers = has("+neon,") ? 32 : 16};
}

std::string compile_to_ptx(const std::string& llvm_ir) {
  const std::string triple = "nvptx64-nvidia-cuda";
  const auto text = abandonable([triple, source = "target triple = \"" + triple + "\"\n" + llvm_ir] {
    return compile(source, make_machine(triple, "sm_70", "+ptx60"), gpu_passes, LLVMAssemblyFile);
  });
  return {LLVMGetBufferStart(text.get()), LLVMGetBufferSize(text.get())};
}

MachineCode MachineCode::of(const std::string& llvm_ir) {
  constexpr std::size_t most_kept = 64;
  static std::mutex mutex;
  // Never destroyed, since LLVM's own statics may go first at exit.
  static auto& recent = *new std::deque<std::pair<std::string, MachineCode>>;
  {
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find(recent, llvm_ir, [](const auto& entry) -> auto& { return entry.first; });
    if (found != recent.end()) return found->second;
  }
  const MachineCode code(llvm_ir);
  const std::lock_guard lock(mutex);
  if (recent.size() == most_kept) recent.pop_back();
  return recent.emplace_front(llvm_ir, code).second;
}

MachineCode::MachineCode(const std::string& llvm_ir) {
  auto object = abandonable([llvm_ir] { return compile(llvm_ir, host_machine(), host_passes, LLVMObjectFile); });
  LLVMOrcLLJITRef jit = nullptr;
  check(LLVMOrcCreateLLJIT(&jit, nullptr));
  jit_.reset(jit, [](LLVMOrcLLJITRef done) { LLVMConsumeError(LLVMOrcDisposeLLJIT(done)); });

  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
  LLVMOrcDefinitionGeneratorRef c_library = nullptr;
  check(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&c_library, LLVMOrcLLJITGetGlobalPrefix(jit), nullptr,
                                                             nullptr));
  LLVMOrcJITDylibAddGenerator(library, c_library);
  check(LLVMOrcLLJITAddObjectFile(jit, library, object.release()));
}

NativeFunction MachineCode::function(const char* name) const {
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(jit_.get(), &address, name));
  return reinterpret_cast<NativeFunction>(address);  // NOLINT(performance-no-int-to-ptr): how ORC gives addresses
}

}  // namespace weft::compile
