#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "weft/graph/compile/emit/loops.hpp"

namespace weft::compile {

class Builder;

/// A register of the function being built. Arithmetic on it appends statements.
struct Reg {
  Builder* builder = nullptr;
  RegId id = no_reg;

  [[nodiscard]] bool empty() const { return id == no_reg; }
  [[nodiscard]] RegType type() const;
  /// A constant of the same type.
  [[nodiscard]] Reg like(double number) const;
};

Reg operator+(Reg a, Reg b);
Reg operator-(Reg a, Reg b);
Reg operator*(Reg a, Reg b);
Reg operator/(Reg a, Reg b);
Reg operator<(Reg a, Reg b);
Reg select(Reg condition, Reg a, Reg b);
/// `a` where it is NaN.
Reg at_most(Reg a, Reg limit);
Reg at_least(Reg a, Reg limit);

/// An integer whose constant part is kept apart, so that nearby addresses can be seen to be related.
struct Index {
  Index(Count number = 0) : constant(number) {}
  Index(Reg reg, Count number = 0) : dynamic(reg), constant(number) {}

  [[nodiscard]] bool is_constant() const { return dynamic.empty(); }

  Reg dynamic;
  Count constant = 0;
};

Index operator+(Index a, Index b);
Index operator*(Index a, Count factor);
inline Index operator-(Index a, Index b) { return a + b * -1; }

/// Appends statements to one function. It merges repeated ones, and answers a load from the store before it, so that
/// kernels can pass values through buffers and still keep them in registers.
class Builder {
 public:
  Builder(Module& module, std::string name) : module_(module), function_{.name = std::move(name)} {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  /// Hands the function to the module.
  void finish() { module_.functions.push_back(std::move(function_)); }

  [[nodiscard]] const Statement& statement(Reg reg) const { return function_.body[static_cast<std::size_t>(reg.id)]; }
  [[nodiscard]] bool has_c_library() const { return module_.mapping == Mapping::cpu; }

  Reg constant(RegType type, double number);
  Reg integer(RegType type, Count number);
  Reg reg(Index index);
  Reg argument(Argument which) { return apply(Opcode::argument, {}, {}, {}, {}, static_cast<Count>(which)); }
  Reg apply(Opcode opcode, RegType type, Reg a = {}, Reg b = {}, Reg c = {}, Count immediate = 0);
  Reg compare(Opcode opcode, Reg a, Reg b);
  Reg convert(Reg x, Scalar scalar);

  /// Lane i of the result is lane `lanes[i]` of `x`, or of `a` and `b` laid end to end.
  Reg permute(Reg x, const std::vector<Count>& lanes);
  Reg shuffle(Reg a, Reg b, std::vector<Count> lanes);
  /// `count` lanes of `x` from `first` on, going round to lane 0 after the last.
  Reg take(Reg x, Count first, Count count);
  /// `target`, with `count` lanes from `first` on replaced by those of `source` from `source_first` on.
  Reg insert(Reg target, Count first, Reg source, Count source_first, Count count);

  Reg load(BufferId buffer, Index index, Count lanes = 1);
  void store(BufferId buffer, Index index, Reg value);
  void prefetch(BufferId buffer, Index index);
  /// Later loads read memory again. Holding a loaded value any longer would only spill it.
  void forget_loads();

  Reg local(Reg initial);
  Reg get(Reg local);
  void set(Reg local, Reg value);

  /// Runs `body` for 0 up to `count`. A count of 1 makes no loop.
  void loop(Index count, const std::function<void(Index)>& body);
  void when(Reg condition, const std::function<void()>& body);
  void call_host(Count request);
  void poll() { append({.opcode = Opcode::poll}); }

 private:
  struct Hash {
    std::size_t operator()(const Statement& statement) const;
  };
  /// What a stretch of a buffer is known to hold.
  struct Content {
    Index index;
    Reg value;
  };
  using Contents = std::unordered_map<BufferId, std::vector<Content>>;

  Reg append(Statement statement);
  Reg intern(const Statement& statement);
  std::optional<Reg> recall(const Contents& contents, BufferId buffer, Index index, Count lanes);
  void forget_memory();

  Module& module_;
  Function function_;
  std::unordered_map<Statement, RegId, Hash> interned_;
  Contents stored_;
  Contents loaded_;
};

}  // namespace weft::compile
