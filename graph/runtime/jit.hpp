#pragma once

#include <memory>
#include <string>

#include "weft/graph/compile/print/llvm_ir.hpp"

struct LLVMOrcOpaqueLLJIT;

namespace weft::compile {

Target host_target();

/// LLVM IR as PTX, which NVIDIA's driver assembles for any card of compute capability 7.0 or more.
std::string compile_to_ptx(const std::string& llvm_ir);

/// LLVM IR compiled for this processor. Its functions last as long as it does.
class MachineCode {
 public:
  /// Runs that differ only in weights or settings have the same IR, so recent code is used again.
  static MachineCode of(const std::string& llvm_ir);

  [[nodiscard]] NativeFunction function(const char* name) const;

 private:
  explicit MachineCode(const std::string& llvm_ir);

  std::shared_ptr<LLVMOrcOpaqueLLJIT> jit_;
};

}  // namespace weft::compile
