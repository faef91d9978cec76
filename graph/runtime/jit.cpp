#include "weft/graph/runtime/jit.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <stdexcept>

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

#include "weft_features.hpp"

namespace weft::compile {
namespace {

/// Lowering has done the vectorising and unrolling. These only put locals in registers and tidy up addresses.
constexpr const char* host_passes = "function(mem2reg,early-cse,simplifycfg)";
/// Once their alignment is known, the back end merges the loads of a tile's neighbouring elements.
constexpr const char* gpu_passes =
    LLVM_VERSION_MAJOR >= 18 ? "always-inline,function(sroa,early-cse,simplifycfg,infer-address-spaces,infer-alignment)"
                             : "always-inline,function(sroa,early-cse,simplifycfg)";

template <class T, class Result>
auto owned(T* pointer, Result (*dispose)(T*)) {
  return std::unique_ptr<T, Result (*)(T*)>(pointer, dispose);
}

std::string take(char* message) { return owned(message, LLVMDisposeMessage).get(); }

/// Generated code is never the user's fault.
[[noreturn]] void fail(const std::string& message) { throw std::logic_error("LLVM: " + message); }

void check(LLVMErrorRef error) {
  if (error != nullptr) fail(owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage).get());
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
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, &message) != 0) fail(take(message));
  return {LLVMCreateTargetMachine(target, triple.c_str(), processor.c_str(), features.c_str(), LLVMCodeGenLevelDefault,
                                  LLVMRelocPIC, LLVMCodeModelSmall),
          LLVMDisposeTargetMachine};
}

Machine host_machine() {
  return make_machine(take(LLVMGetDefaultTargetTriple()), take(LLVMGetHostCPUName()), take(LLVMGetHostCPUFeatures()));
}

auto compile(const std::string& llvm_ir, const Machine& machine, const char* passes, LLVMCodeGenFileType kind) {
  const auto context = owned(LLVMContextCreate(), LLVMContextDispose);
  LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRange(llvm_ir.data(), llvm_ir.size(), "weft", 1);
  LLVMModuleRef parsed = nullptr;
  char* message = nullptr;
  if (LLVMParseIRInContext(context.get(), text, &parsed, &message) != 0) fail(take(message));
  const auto module = owned(parsed, LLVMDisposeModule);
  LLVMSetModuleDataLayout(parsed, owned(LLVMCreateTargetDataLayout(machine.get()), LLVMDisposeTargetData).get());

  const auto options = owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  check(LLVMRunPasses(parsed, passes, machine.get(), options.get()));
  LLVMMemoryBufferRef code = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), parsed, kind, &message, &code) != 0) fail(take(message));
  return owned(code, LLVMDisposeMemoryBuffer);
}

}  // namespace

Target host_target() {
  const std::string features = take(LLVMGetHostCPUFeatures()) + ",";
  const auto has = [&](const char* feature) { return features.find(feature) != std::string::npos; };
  if (has("+avx512f,")) return {.vector_bytes = 64, .registers = 32};
  if (has("+avx2,")) return {.vector_bytes = 32, .registers = 16};
  return {.vector_bytes = 16, .registers = has("+neon,") ? 32 : 16};
}

std::string compile_to_ptx(const std::string& llvm_ir) {
  const std::string triple = "nvptx64-nvidia-cuda";
  const auto text = compile("target triple = \"" + triple + "\"\n" + llvm_ir, make_machine(triple, "sm_70", "+ptx60"),
                            gpu_passes, LLVMAssemblyFile);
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
  auto object = compile(llvm_ir, host_machine(), host_passes, LLVMObjectFile);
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
