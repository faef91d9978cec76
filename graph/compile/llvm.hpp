#pragma once

#include <memory>

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>

#include "weft/graph/ir/error.hpp"

// Private to graph/: what the verifier and the JIT both need of LLVM's C API.
namespace weft::compile {

template <class T, class Result>
auto owned(T* pointer, Result (*dispose)(T*)) {
  return std::unique_ptr<T, Result (*)(T*)>(pointer, dispose);
}

inline std::string take_message(char* message) { return owned(message, LLVMDisposeMessage).get(); }

[[noreturn]] inline void llvm_failed(const std::string& message) { throw InternalError("LLVM: " + message); }

inline auto parse_llvm(LLVMContextRef context, const std::string& llvm_ir) {
  LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRange(llvm_ir.data(), llvm_ir.size(), "weft", 1);
  LLVMModuleRef module = nullptr;
  char* message = nullptr;
  if (LLVMParseIRInContext(context, text, &module, &message) != 0) llvm_failed(take_message(message));
  return owned(module, LLVMDisposeModule);
}

}  // namespace weft::compile
