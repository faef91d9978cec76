#include "support.hpp"
#include "weft/graph/compile/emit/arena.hpp"
#include "weft/graph/compile/emit/builder.hpp"
#include "weft/graph/runtime/jit.hpp"
#include "weft/graph/runtime/pages.hpp"

namespace weft::test {

TEST_CASE("generated code that writes before or after its buffer is found out") {
  using namespace compile;
  const auto write_at = [](Count element) {
    Module module{.buffers = {{Scalar::f32, Memory::persistent, 16}, {Scalar::f32, Memory::persistent, 16}}};
    Builder builder(module, "run");
    builder.store(0, element, builder.constant({Scalar::f32}, 1));
    builder.finish();
    plan_memory(module, {.guards_buffers = true});
    std::vector<std::byte, PageAllocator<std::byte>> arena(static_cast<std::size_t>(module.arena_bytes));
    set_guards(arena, module);
    MachineCode::of(print_llvm(module))
        .function("run")(arena.data(), nullptr, nullptr, nullptr, nullptr, 0, 0, 1, nullptr, nullptr, nullptr);
    check_guards(arena, module);
  };
  CHECK_NOTHROW(write_at(15));
  CHECK_THROWS(write_at(16));
  CHECK_THROWS(write_at(-1));
}

}  // namespace weft::test
