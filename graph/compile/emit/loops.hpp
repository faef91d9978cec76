#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "weft/graph/compile/plan/target.hpp"
#include "weft/graph/ir/instruction.hpp"

// The loop language: counted loops over straight-line vector code, reading and writing flat buffers. It is all that a
// back end has to print.
namespace weft::compile {

struct RegType {
  Scalar scalar = Scalar::i64;
  Count lanes = 1;
  bool operator==(const RegType&) const = default;
};

/// What a function is told when it is called: how many records to cover, which of how many threads it is and, on a GPU,
/// which member it works for.
enum class Argument : std::uint8_t { records, thread, threads, member };

enum class Opcode : std::uint8_t {
  nothing,
  constant,  // `immediate` in every lane: an integer, or the bits of a double
  argument,  // the Argument in `immediate`

  add,
  subtract,
  multiply,  // may fuse with an addition that follows
  divide,
  negate,
  abs,
  copy_sign,
  sqrt,
  multiply_add,
  less,
  less_equal,
  equal,
  not_equal,
  any,  // whether any lane is true
  select,
  shift_left,
  shift_right,  // arithmetic
  convert,
  reinterpret,
  library,  // the C library's scalar function for the Instruction in `immediate`

  broadcast,
  extract,  // from a vector, at a lane
  insert,   // into a vector, a scalar, at a lane
  shuffle,  // picks `lanes` from two operands laid end to end

  load,      // buffer[operand 0 + immediate]
  store,     // buffer[operand 0 + immediate] = operand 1
  prefetch,  // a hint that the same element will be loaded
  local,     // a register that `set` can change
  get,
  set,

  loop,  // counts from 0 up to operand 0; the body lasts until the matching `end`
  end,
  call_host,  // calls the host with `immediate`, and returns at once if that fails
  poll,       // returns at once if the run has been cancelled
};

constexpr const char* library_name(Instruction instruction) {
  return instruction == Instruction::sin ? "sin" : (instruction == Instruction::cos ? "cos" : "pow");
}

/// A register is named by the position of the statement that defines it.
using RegId = std::int32_t;
inline constexpr RegId no_reg = -1;

struct Statement {
  [[nodiscard]] bool is_load_or_store() const { return opcode == Opcode::load || opcode == Opcode::store; }
  /// The other statements are there for their effect, if they are there at all.
  [[nodiscard]] bool defines_register() const {
    constexpr std::array others{Opcode::nothing, Opcode::store,     Opcode::prefetch, Opcode::set,
                                Opcode::end,     Opcode::call_host, Opcode::poll};
    return std::ranges::count(others, opcode) == 0;
  }
  bool operator==(const Statement&) const = default;

  Opcode opcode = Opcode::nothing;
  RegType type;
  std::array<RegId, 3> operands = {no_reg, no_reg, no_reg};
  Count immediate = 0;
  BufferId buffer = 0;
  std::vector<Count> lanes;
};

enum class Memory : std::uint8_t {
  temporary,   // in the arena, where others may take its place while it is not needed
  persistent,  // in the arena for good, starting as zeros
  input,
  output,
  order_rows,
  order_starts,
};

/// Where a temporary or persistent buffer lies. A CPU has only the arena.
enum class Space : std::uint8_t {
  arena,      // on a GPU, one for each block, in global memory
  registers,  // a thread's own; local memory, if an index is not known when compiling
  shared,     // a block's own
  state,      // global memory, and all that outlasts a launch
};

struct Buffer {
  /// Whether the compiler gives it its place, rather than the caller.
  [[nodiscard]] bool is_planned() const { return memory == Memory::temporary || memory == Memory::persistent; }

  Scalar scalar = Scalar::f32;
  Memory memory = Memory::temporary;
  Count size = 0;
  /// The byte offset in its space, once planned; or the number of the port.
  Count location = 0;
  Space space = Space::arena;
  /// One for each member that has a share in its space.
  Count copies = 1;
};

struct Function {
  std::string name;
  std::vector<Statement> body;
};

struct Module {
  /// The steps to a buffer's next element, and to its next copy. Threads that each have a copy go through them
  /// together, so theirs are interleaved.
  [[nodiscard]] Count element_stride(const Buffer& buffer) const {
    return mapping == Mapping::thread ? buffer.copies : 1;
  }
  [[nodiscard]] Count copy_stride(const Buffer& buffer) const { return mapping == Mapping::thread ? 1 : buffer.size; }
  [[nodiscard]] Count bytes_of_space(Space space) const {
    return space == Space::arena ? arena_bytes : (space == Space::shared ? shared_bytes : state_bytes);
  }

  Mapping mapping = Mapping::cpu;
  Count threads = 1;  // in a block of a GPU
  std::vector<Buffer> buffers;
  std::vector<Function> functions;
  Count temporaries_begin = 0;  // persistent buffers come first in the arena
  Count arena_bytes = 0;
  Count shared_bytes = 0;
  Count state_bytes = 0;
  std::vector<Count> guards;  // where each guard zone of the arena begins
};

}  // namespace weft::compile
