#include "weft/graph/compile/print/llvm_ir.hpp"

#include <set>

#include <fmt/format.h>

#include "weft/graph/ir/cancel.hpp"

namespace weft::compile {
namespace {

const char* name_of(Scalar scalar) {
  constexpr std::array names{"i1", "i32", "i64", "float", "double"};
  return names.at(static_cast<std::size_t>(scalar));
}

std::string name_of(RegType type) {
  return type.lanes == 1 ? name_of(type.scalar) : fmt::format("<{} x {}>", type.lanes, name_of(type.scalar));
}

std::string intrinsic(const char* name, RegType type) {
  return fmt::format("llvm.{}.{}f{}", name, type.lanes == 1 ? "" : fmt::format("v{}", type.lanes),
                     8 * bytes_of(type.scalar));
}

const char* conversion(Scalar from, Scalar to) {
  if (is_float(from)) return to == Scalar::f64 ? "fpext" : "fptrunc";
  if (is_float(to)) return from == Scalar::boolean ? "uitofp" : "sitofp";
  return to == Scalar::i64 ? "zext" : "trunc";
}

class FunctionPrinter {
 public:
  FunctionPrinter(const Module& module, const Function& function, std::set<std::string>& declarations)
      : module_(module), function_(function), declarations_(declarations) {}

  std::string print() {
    for (const Statement& statement : function_.body) {
      throw_if_cancelled();
      print(statement);
      ++id_;
    }
    if (on_gpu()) return gpu_header() + entry_ + body_ + "  ret void\n}\n";
    // Before an indirect call, clang's UBSan reads the bytes that precede the function. The prefix makes them exist.
    return fmt::format(
        "define i32 @{}(ptr align 64 %arena, ptr %inputs, ptr %outputs, ptr %rows, ptr %starts, i64 %argument0, "
        "i64 %argument1, i64 %argument2, ptr %host, ptr %context, ptr %stop) #0 "
        "prefix [2 x i64] zeroinitializer {{\n{}{}  ret i32 0\n}}\n",
        function_.name, entry_, body_);
  }

 private:
  [[nodiscard]] bool on_gpu() const { return module_.mapping != Mapping::cpu; }

  /// It finds the block's arena, and the member.
  [[nodiscard]] std::string gpu_header() const {
    const bool by_thread = module_.mapping == Mapping::thread;
    return fmt::format(
        "define internal void @{}(ptr %state, ptr %arenas, ptr %inputs, ptr %outputs, ptr %rows, ptr %starts, "
        "i64 %argument0, i64 %first_block, i64 %block, i64 %argument1, ptr %shared) #0 {{\n"
        "  %arena = getelementptr [{} x i8], ptr %arenas, i64 %block\n"
        "  %blocks_before = add i64 %first_block, %block\n"
        "  %members_before = mul i64 %blocks_before, {}\n"
        "  %argument3 = add i64 %members_before, {}\n",
        function_.name, module_.arena_bytes, by_thread ? module_.threads : 1, by_thread ? "%argument1" : "0");
  }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body_ += "  ";
    fmt::format_to(std::back_inserter(body_), format, std::forward<Args>(args)...);
    body_ += '\n';
  }

  [[nodiscard]] const Statement& source(RegId id) const { return function_.body[static_cast<std::size_t>(id)]; }

  [[nodiscard]] std::string value(RegId id) const {
    const Statement& s = source(id);
    if (s.opcode == Opcode::argument) return fmt::format("%argument{}", s.immediate);
    if (s.opcode != Opcode::constant) return fmt::format("%r{}", id);
    // LLVM writes both float types as the bits of a double.
    std::string number = is_float(s.type.scalar) ? fmt::format("0x{:016X}", static_cast<std::uint64_t>(s.immediate))
                                                 : std::to_string(s.immediate);
    if (s.type.lanes == 1) return number;
    const std::vector lanes(static_cast<std::size_t>(s.type.lanes),
                            fmt::format("{} {}", name_of(s.type.scalar), number));
    return fmt::format("<{}>", fmt::join(lanes, ", "));
  }

  [[nodiscard]] std::string typed(RegId id) const { return name_of(source(id).type) + " " + value(id); }

  void binary(const Statement& s, const char* for_floats, const char* for_integers) {
    const auto [a, b, c] = s.operands;
    line("%r{} = {} {}, {}", id_, is_float(source(a).type.scalar) ? for_floats : for_integers, typed(a), value(b));
  }

  void call(const Statement& s, const std::string& function) {
    std::vector<std::string> types;
    std::vector<std::string> arguments;
    for (const RegId operand : s.operands) {
      if (operand == no_reg) continue;
      types.push_back(name_of(s.type));
      arguments.push_back(typed(operand));
    }
    declarations_.insert(fmt::format("declare {} @{}({})\n", name_of(s.type), function, fmt::join(types, ", ")));
    line("%r{} = call {} @{}({})", id_, name_of(s.type), function, fmt::join(arguments, ", "));
  }

  /// Where this member's copy begins, of a buffer outside the arena.
  std::string own_copy(BufferId id) {
    const Buffer& buffer = module_.buffers[id];
    std::string base = fmt::format("%buffer{}", id);
    if (!located_.insert(id).second) return base;
    if (buffer.space == Space::registers) {
      // One for each buffer, so that an index that is not constant sends only that buffer to local memory.
      entry_ += fmt::format("  {} = alloca [{} x {}]\n", base, buffer.size, name_of(buffer.scalar));
      return base;
    }
    const bool is_state = buffer.space == Space::state;
    const char* owner = is_state ? "%argument3" : "%argument1";
    entry_ += fmt::format("  {0}.at = getelementptr [{1} x {2}], ptr {3}, i64 {4}\n", base, module_.copy_stride(buffer),
                          name_of(buffer.scalar), is_state ? "%state" : "%shared", buffer.copies == 1 ? "0" : owner);
    entry_ += fmt::format("  {0} = getelementptr i8, ptr {0}.at, i64 {1}\n", base, buffer.location);
    return base;
  }

  /// Defines %p<id>, the address of a load or store.
  void address(const Statement& s) {
    const Buffer& buffer = module_.buffers[s.buffer];
    std::string base = "%arena";
    const Count stride = module_.element_stride(buffer);
    Count offset = s.immediate * stride * bytes_of(buffer.scalar);
    switch (buffer.memory) {
      case Memory::temporary:
      case Memory::persistent:
        if (buffer.space == Space::arena) {
          offset += buffer.location;
        } else {
          base = own_copy(s.buffer);
        }
        break;
      case Memory::order_rows: base = "%rows"; break;
      case Memory::order_starts: base = "%starts"; break;
      case Memory::input:
      case Memory::output:
        base = fmt::format("%port{}", s.buffer);
        if (located_.insert(s.buffer).second) {
          entry_ += fmt::format("  {0}.at = getelementptr ptr, ptr {1}, i64 {2}\n  {0} = load ptr, ptr {0}.at\n", base,
                                buffer.memory == Memory::input ? "%inputs" : "%outputs", buffer.location);
        }
    }
    if (s.operands[0] != no_reg) {
      std::string step = name_of(buffer.scalar);
      if (stride > 1) step = fmt::format("[{} x {}]", stride, step);
      line("%q{} = getelementptr {}, ptr {}, {}", id_, step, base, typed(s.operands[0]));
      base = fmt::format("%q{}", id_);
    }
    line("%p{} = getelementptr i8, ptr {}, i64 {}", id_, base, offset);
  }

  void begin_loop(RegId count) {
    line("%any{} = icmp sgt {}, 0", id_, typed(count));
    line("br label %enter{0}\nenter{0}:", id_);
    line("br i1 %any{0}, label %loop{0}, label %exit{0}\nloop{0}:", id_);
    line("%r{0} = phi i64 [0, %enter{0}], [%next{0}, %latch{0}]", id_);
  }

  void end_loop(RegId loop) {
    line("br label %latch{0}\nlatch{0}:", loop);
    line("%next{0} = add nuw nsw i64 %r{0}, 1", loop);
    line("%done{0} = icmp eq i64 %next{0}, {1}", loop, value(source(loop).operands[0]));
    line("br i1 %done{0}, label %exit{0}, label %loop{0}\nexit{0}:", loop);
  }

  /// Tests the register that the current statement has defined.
  void return_unless_zero(const char* type, const std::string& status) {
    line("%ok{0} = icmp eq {1} %r{0}, 0", id_, type);
    line("br i1 %ok{0}, label %resume{0}, label %fail{0}\nfail{0}:", id_);
    line("ret i32 {}\nresume{}:", status, id_);
  }

  void print(const Statement& s) {
    const auto [a, b, c] = s.operands;
    switch (s.opcode) {
      case Opcode::nothing:
      case Opcode::constant:
      case Opcode::argument: return;
      case Opcode::add: return binary(s, "fadd contract", "add");
      case Opcode::subtract: return binary(s, "fsub contract", "sub");
      case Opcode::multiply: return binary(s, "fmul contract", "mul");
      case Opcode::divide: return binary(s, "fdiv", "udiv");
      case Opcode::less: return binary(s, "fcmp olt", "icmp slt");
      case Opcode::less_equal: return binary(s, "fcmp ole", "icmp sle");
      case Opcode::equal: return binary(s, "fcmp oeq", "icmp eq");
      case Opcode::not_equal: return binary(s, "fcmp une", "icmp ne");
      case Opcode::shift_left: return binary(s, "", "shl");
      case Opcode::shift_right: return binary(s, "", "ashr");
      case Opcode::negate: return line("%r{} = fneg {}", id_, typed(a));
      case Opcode::abs: return call(s, intrinsic("fabs", s.type));
      case Opcode::copy_sign: return call(s, intrinsic("copysign", s.type));
      case Opcode::sqrt: return call(s, intrinsic("sqrt", s.type));
      case Opcode::multiply_add: return call(s, intrinsic("fmuladd", s.type));
      case Opcode::library:
        return call(s, library_name(Instruction(s.immediate)) + std::string(s.type.scalar == Scalar::f32 ? "f" : ""));
      case Opcode::any:
        line("%q{} = bitcast {} to i{}", id_, typed(a), source(a).type.lanes);
        return line("%r{0} = icmp ne i{1} %q{0}, 0", id_, source(a).type.lanes);
      case Opcode::select: return line("%r{} = select {}, {}, {}", id_, typed(a), typed(b), typed(c));
      case Opcode::convert:
        return line("%r{} = {} {} to {}", id_, conversion(source(a).type.scalar, s.type.scalar), typed(a),
                    name_of(s.type));
      case Opcode::reinterpret: return line("%r{} = bitcast {} to {}", id_, typed(a), name_of(s.type));
      case Opcode::broadcast:
        line("%q{} = insertelement {} poison, {}, i32 0", id_, name_of(s.type), typed(a));
        return line("%r{0} = shufflevector {1} %q{0}, {1} poison, <{2} x i32> zeroinitializer", id_, name_of(s.type),
                    s.type.lanes);
      case Opcode::extract: return line("%r{} = extractelement {}, {}", id_, typed(a), typed(b));
      case Opcode::insert: return line("%r{} = insertelement {}, {}, {}", id_, typed(a), typed(b), typed(c));
      case Opcode::shuffle:
        return line("%r{} = shufflevector {}, {}, <{} x i32> <i32 {}>", id_, typed(a), typed(b), s.type.lanes,
                    fmt::join(s.lanes, ", i32 "));
      case Opcode::load:
        address(s);
        return line("%r{0} = load {1}, ptr %p{0}, align {2}", id_, name_of(s.type), bytes_of(s.type.scalar));
      case Opcode::store:
        address(s);
        return line("store {}, ptr %p{}, align {}", typed(b), id_, bytes_of(s.type.scalar));
      case Opcode::prefetch:
        if (on_gpu()) return;
        address(s);
        declarations_.insert("declare void @llvm.prefetch.p0(ptr, i32, i32, i32)\n");
        return line("call void @llvm.prefetch.p0(ptr %p{}, i32 0, i32 2, i32 1)", id_);
      case Opcode::local: entry_ += fmt::format("  %r{} = alloca {}\n", id_, name_of(s.type)); return;
      case Opcode::get: return line("%r{} = load {}, ptr %r{}", id_, name_of(s.type), a);
      case Opcode::set: return line("store {}, ptr %r{}", typed(b), a);
      case Opcode::loop: return begin_loop(a);
      case Opcode::end: return end_loop(a);
      case Opcode::call_host:
        if (on_gpu()) return line("call void @barrier()");
        line("%r{} = call i32 %host(ptr %context, i64 {})", id_, s.immediate);
        return return_unless_zero("i32", value(id_));
      case Opcode::poll:
        line("%r{} = load atomic i8, ptr %stop monotonic, align 1", id_);
        return return_unless_zero("i8", std::to_string(cancelled_status));
    }
  }

  const Module& module_;
  const Function& function_;
  std::set<std::string>& declarations_;
  std::set<BufferId> located_;  // whose addresses `entry_` defines
  std::string entry_;
  std::string body_;
  RegId id_ = 0;
};

}  // namespace

std::string print_llvm(const Module& module) {
  std::set<std::string> declarations;
  std::string text;
  for (const Function& function : module.functions) text += FunctionPrinter(module, function, declarations).print();
  for (const std::string& declaration : declarations) text += declaration;
  if (module.mapping != Mapping::cpu) {
    return text + R"(attributes #0 = { nounwind convergent alwaysinline "denormal-fp-math-f32"="preserve-sign" })" +
           "\n";
  }
  return text + R"(attributes #0 = { nounwind "min-legal-vector-width"="512" "prefer-vector-width"="512" })" + "\n";
}

}  // namespace weft::compile
