#include "weft/graph/compile/print/c_source.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <set>

#include <fmt/format.h>

#include "weft/graph/ir/cancel.hpp"

namespace weft::compile {
namespace {

constexpr const char* macros =
    R"(#if defined(__GNUC__) && (defined(__SSE2__) || defined(__ARM_NEON)) && !defined(WEFT_PLAIN_C)
#define VECTOR(name, type, n) typedef type name __attribute__((vector_size(n * sizeof(type))))
#define EACH(n)
#define AT
#define AS(vector, type) (vector)
#define SELECT(vector, bits, mask, a, b) (vector)((mask & (bits)a) | (~mask & (bits)b))
#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE(operands, ...) __builtin_shufflevector operands
#endif
#else
#define VECTOR(name, type, n) typedef type name[n]
#define EACH(n) for (int lane = 0; lane < n; ++lane)
#define AT [lane]
#define AS(vector, type) (type)
#define SELECT(vector, bits, mask, a, b) (mask AT ? a AT : b AT)
#endif
#ifndef SHUFFLE
#define SHUFFLE(operands, ...) {__VA_ARGS__}
#endif
)";

/// Integers are unsigned, so that they wrap round as the loop language's do.
std::string c_name_of(Scalar scalar) {
  constexpr std::array names{"int", "uint32_t", "uint64_t", "float", "double"};
  return names.at(static_cast<std::size_t>(scalar));
}

std::string signed_name(Scalar scalar) { return scalar == Scalar::i32 ? "int32_t" : "int64_t"; }
Scalar bits_of(Scalar scalar) { return bytes_of(scalar) == 4 ? Scalar::i32 : Scalar::i64; }
Precision precision_of(Scalar scalar) { return scalar == Scalar::f32 ? Precision::float32 : Precision::float64; }
Count padded(Count lanes) { return static_cast<Count>(std::bit_ceil(static_cast<std::size_t>(lanes))); }

/// Gives each buffer that a function touches its place: constant, in the state, or on the stack.
class Arrays {
 public:
  Arrays(const Image& image, const Function& function) : image_(image) {
    for (const Statement& s : function.body) {
      if (!s.is_load_or_store()) continue;
      const Buffer& buffer = image.module.buffers[s.buffer];
      if (!buffer.is_planned()) continue;
      Array& array = arrays_[{buffer.location, buffer.scalar}];
      // A vector that is loaded from a slice may reach past the buffer's end.
      const Count end = s.operands[0] == no_reg ? s.immediate + s.type.lanes : buffer.size + s.type.lanes - 1;
      array = {buffer.memory, std::max(array.size, end), std::max(array.held, buffer.size),
               array.is_written || s.opcode == Opcode::store};
    }
  }

  [[nodiscard]] std::string name(BufferId id) const {
    const Buffer& buffer = image_.module.buffers[id];
    if (buffer.memory == Memory::input) return fmt::format("input{}", buffer.location);
    if (buffer.memory == Memory::output) return fmt::format("output{}", buffer.location);
    const Array& array = arrays_.at({buffer.location, buffer.scalar});
    return (array.memory == Memory::persistent && array.is_written ? "state->" : "") +
           name(Key(buffer.location, buffer.scalar));
  }

  void declare(CSource& source) const {
    for (const auto& [key, array] : arrays_) {
      const std::string declaration = fmt::format("{} {}[{}]", c_name_of(key.second), name(key), array.size);
      if (array.memory == Memory::temporary) {
        source.body += fmt::format("  {} = {{0}};\n", declaration);
      } else if (array.is_written) {
        source.state_fields += fmt::format("  {};\n", declaration);
      } else {
        source.definitions += fmt::format("static const {} ALIGNED = {{{}\n}};\n", declaration,
                                          contents(key, std::min(array.size, array.held)));
      }
    }
  }

 private:
  using Key = std::pair<Count, Scalar>;  // temporaries that share a place in the arena share an array
  struct Array {
    Memory memory = Memory::temporary;
    Count size = 0;
    Count held = 0;
    bool is_written = false;
  };

  static std::string name(Key key) {
    return fmt::format("{}{}", key.second == Scalar::f32 ? 'f' : 'd', key.first / 64);
  }

  [[nodiscard]] std::string contents(Key key, Count count) const {
    const auto number = [&]<class T>(T value, Count n) {
      std::memcpy(&value, image_.arena.data() + key.first + n * Count{sizeof(T)}, sizeof(T));
      return c_literal(value, precision_of(key.second));
    };
    std::string text;
    for (Count n = 0; n < count; ++n)
      text += (n % 8 == 0 ? "\n  " : " ") + (key.second == Scalar::f32 ? number(0.F, n) : number(0.0, n)) + ",";
    return text;
  }

  const Image& image_;
  std::map<Key, Array> arrays_;
};

class Printer {
 public:
  Printer(const Function& function, const Arrays& arrays) : function_(function), arrays_(arrays) {
    for (const Statement& statement : function.body) {
      throw_if_cancelled();
      print(statement);
      ++id_;
    }
  }

  std::string body;
  std::set<std::string> types;

 private:
  [[nodiscard]] const Statement& source(RegId id) const { return function_.body[static_cast<std::size_t>(id)]; }

  /// A vector of truths is a mask as wide as what was compared.
  [[nodiscard]] RegType type_of(RegId id) const {
    const Statement& s = source(id);
    if (s.type.scalar != Scalar::boolean || s.type.lanes == 1) return s.type;
    return {bits_of(type_of(s.operands[0]).scalar), s.type.lanes};
  }

  std::string type_name(const std::string& element, Count lanes) {
    if (lanes == 1) return element;
    std::string name = fmt::format("{}_{}", element, padded(lanes));
    types.insert(fmt::format("VECTOR({}, {}, {});\n", name, element, padded(lanes)));
    return name;
  }
  std::string type_name(RegType type) { return type_name(c_name_of(type.scalar), type.lanes); }

  static std::string whole(RegId id) { return fmt::format("r{}", id); }
  /// Within EACH.
  [[nodiscard]] std::string each(RegId id) const { return whole(id) + (source(id).type.lanes == 1 ? "" : " AT"); }
  [[nodiscard]] std::string lane(RegId id, Count n) const {
    return source(id).type.lanes == 1 ? whole(id) : fmt::format("r{}[{}]", id, n);
  }
  std::string cast(const std::string& element, Count lanes) {
    return lanes == 1 ? "(" + element + ")" : fmt::format("AS({}, {})", type_name(element, lanes), element);
  }
  std::string as_signed(RegId id) {
    const auto [scalar, lanes] = type_of(id);
    return (is_float(scalar) ? "" : cast(signed_name(scalar), lanes)) + each(id);
  }

  void line(const std::string& text) { body += std::string(2 * depth_, ' ') + text + '\n'; }
  [[nodiscard]] std::string assignment(RegId target, const std::string& expression) const {
    const Count lanes = source(target).type.lanes;
    return fmt::format("{}{} = {};", lanes == 1 ? "" : fmt::format("EACH({}) ", padded(lanes)), each(target),
                       expression);
  }
  std::string declaration() { return fmt::format("{} r{}", type_name(type_of(id_)), id_); }

  void define(const std::string& expression) {
    line(source(id_).type.lanes == 1 ? fmt::format("const {} = {};", declaration(), expression)
                                     : fmt::format("{}; {}", declaration(), assignment(id_, expression)));
  }

  /// Compilers turn such lists back into single instructions.
  void define_by_lane(const std::function<std::string(Count)>& expression) {
    const Count lanes = source(id_).type.lanes;
    if (lanes == 1) return define(expression(0));
    std::vector<std::string> items;
    for (Count n = 0; n < lanes; ++n) items.push_back(expression(n));
    line(fmt::format("const {} = {{{}}};", declaration(), fmt::join(items, ", ")));
  }

  void call(const Statement& s, const char* function) {
    define_by_lane([&](Count n) {
      return fmt::format("{}{}({}{})", function, s.type.scalar == Scalar::f32 ? "f" : "", lane(s.operands[0], n),
                         s.operands[1] == no_reg ? "" : ", " + lane(s.operands[1], n));
    });
  }

  void compare(const Statement& s, const char* symbol) {
    const std::string truth = fmt::format("({} {} {})", as_signed(s.operands[0]), symbol, as_signed(s.operands[1]));
    define(s.type.lanes == 1 ? truth : cast(c_name_of(type_of(id_).scalar), s.type.lanes) + truth);
  }

  void convert(const Statement& s) {
    const Scalar from = source(s.operands[0]).type.scalar;
    define_by_lane([&](Count n) {
      const std::string x = lane(s.operands[0], n);
      if (from == Scalar::boolean) return fmt::format("({})({} != 0)", c_name_of(s.type.scalar), x);
      return fmt::format("({}){}{}", c_name_of(s.type.scalar),
                         is_float(s.type.scalar) && !is_float(from) ? "(" + signed_name(from) + ")" : "", x);
    });
  }

  void shuffle(const Statement& s) {
    const auto [a, b, none] = s.operands;
    const Count width = source(a).type.lanes;
    std::vector<Count> positions;
    std::vector<std::string> items;
    for (const Count from : s.lanes) {
      positions.push_back(from < width ? from : from - width + padded(width));
      items.push_back(from < width ? lane(a, from) : lane(b, from - width));
    }
    positions.resize(static_cast<std::size_t>(padded(s.type.lanes)));
    line(fmt::format("const {} = SHUFFLE((r{}, r{}, {}), {});", declaration(), a, b, fmt::join(positions, ", "),
                     fmt::join(items, ", ")));
  }

  [[nodiscard]] std::string element(const Statement& s, Count n = 0) const {
    const std::string moving = s.operands[0] == no_reg ? "" : fmt::format("(int32_t)r{} + ", s.operands[0]);
    return fmt::format("{}[{}{}]", arrays_.name(s.buffer), moving, s.immediate + n);
  }

  void load(const Statement& s) {
    if (s.type.lanes == 1 || s.type.lanes != padded(s.type.lanes))
      return define_by_lane([&](Count n) { return element(s, n); });
    line(fmt::format("{0}; memcpy(&r{1}, &{2}, sizeof r{1});", declaration(), id_, element(s)));
  }

  void store(const Statement& s) {
    const RegId value = s.operands[1];
    if (s.type.lanes > 1 && s.type.lanes == padded(s.type.lanes))
      return line(fmt::format("memcpy(&{0}, &r{1}, sizeof r{1});", element(s), value));
    for (Count n = 0; n < s.type.lanes; ++n) line(fmt::format("{} = {};", element(s, n), lane(value, n)));
  }

  void print(const Statement& s) {
    const RegId a = s.operands[0];
    const RegId b = s.operands[1];
    const RegId c = s.operands[2];
    const auto binary = [&](const char* symbol) { define(fmt::format("{} {} {}", each(a), symbol, each(b))); };
    switch (s.opcode) {
      case Opcode::nothing:
      case Opcode::prefetch: return;
      case Opcode::argument:
      case Opcode::poll:
      case Opcode::call_host: throw InternalError("exported code has no host");
      case Opcode::constant:
        return define_by_lane([&](Count) {
          return is_float(s.type.scalar)
                     ? c_literal(std::bit_cast<double>(s.immediate), precision_of(s.type.scalar))
                     : fmt::format("{}{}", s.immediate < 0 ? "(" + c_name_of(s.type.scalar) + ")" : "", s.immediate);
        });
      case Opcode::add: return binary("+");
      case Opcode::subtract: return binary("-");
      case Opcode::multiply: return binary("*");
      case Opcode::divide: return binary("/");
      case Opcode::shift_left: return binary("<<");
      case Opcode::shift_right:
        return define(
            fmt::format("{}({} >> {})", cast(c_name_of(s.type.scalar), s.type.lanes), as_signed(a), as_signed(b)));
      case Opcode::negate: return define("-" + each(a));
      case Opcode::multiply_add: return define(fmt::format("{} * {} + {}", each(a), each(b), each(c)));
      case Opcode::abs: return call(s, "fabs");
      case Opcode::copy_sign: return call(s, "copysign");
      case Opcode::sqrt: return call(s, "sqrt");
      case Opcode::library: return call(s, library_name(Instruction(s.immediate)));
      case Opcode::less: return compare(s, "<");
      case Opcode::less_equal: return compare(s, "<=");
      case Opcode::equal: return compare(s, "==");
      case Opcode::not_equal: return compare(s, "!=");
      case Opcode::any: {
        std::string any = lane(a, 0);
        for (Count n = 1; n < source(a).type.lanes; ++n) any += " | " + lane(a, n);
        return define("(" + any + ") != 0");
      }
      case Opcode::select:
        if (source(a).type.lanes == 1) return define(fmt::format("r{} ? {} : {}", a, each(b), each(c)));
        return define(fmt::format("SELECT({}, {}, r{}, r{}, r{})", type_name(s.type), type_name(type_of(a)), a, b, c));
      case Opcode::convert: return convert(s);
      case Opcode::reinterpret:
        return line(fmt::format("{0}; memcpy(&r{1}, &r{2}, sizeof r{1});", declaration(), id_, a));
      case Opcode::broadcast: return define_by_lane([&](Count) { return whole(a); });
      case Opcode::extract: return define(fmt::format("r{}[r{}]", a, b));
      case Opcode::insert: define(each(a)); return line(fmt::format("r{}[r{}] = r{};", id_, c, b));
      case Opcode::shuffle: return shuffle(s);
      case Opcode::load: return load(s);
      case Opcode::store: return store(s);
      case Opcode::local: return line(declaration() + ";");
      case Opcode::get: return define(each(a));
      case Opcode::set: return line(assignment(a, each(b)));
      case Opcode::loop:
        line(fmt::format("for (uint64_t r{0} = 0; r{0} < r{1}; ++r{0}) {{", id_, a));
        ++depth_;
        return;
      case Opcode::end: --depth_; return line("}");
    }
  }

  const Function& function_;
  const Arrays& arrays_;
  RegId id_ = 0;
  std::size_t depth_ = 1;
};

}  // namespace

CSource::CSource(const Image& image) {
  const Function& run = *std::ranges::find(image.module.functions, "run", &Function::name);
  const Arrays arrays(image, run);
  const Printer printer(run, arrays);
  definitions = fmt::format("{}\n{}\n", macros, fmt::join(printer.types, ""));
  arrays.declare(*this);
  body += printer.body;
}

std::string c_literal(double number, Precision precision) {
  throw_if_cancelled();
  const bool single = precision == Precision::float32;
  if (!std::isfinite(number))
    return fmt::format("{}{}{}", number < 0 ? "-" : "", single ? "" : "(double)",
                       std::isnan(number) ? "NAN" : "INFINITY");
  const std::string digits = single ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") + (single ? "f" : "");
}

}  // namespace weft::compile
