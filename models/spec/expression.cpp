#include "weft/models/spec/expression.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include <fmt/core.h>

#include "weft/graph/ir/limits.hpp"

namespace weft {
namespace {

using Part = Expression::Part;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0; }
bool continues_name(char c) { return is_letter(c) || is_digit(c); }

/// Recursive descent, from the loosest operators to the tightest. Each rule returns the position of its part.
class Parser {
 public:
  Parser(std::string_view text, Place start) : rest_(text), place_(std::move(start)) { advance(0); }

  Expression parse() && {
    comparison();
    if (!rest_.empty()) expected("an operator");
    return {std::move(parts_)};
  }

 private:
  /// Moves past `count` bytes and the blanks after them.
  void advance(std::size_t count) {
    count = std::min(rest_.find_first_not_of(" \t\n", count), rest_.size());
    for (const char c : rest_.substr(0, count)) {
      place_.line += c == '\n' ? 1 : 0;
      place_.column = c == '\n' ? 1 : place_.column + ((c & 0xC0) == 0x80 ? 0 : 1);
    }
    rest_.remove_prefix(count);
  }

  bool accept(std::string_view token) {
    const bool found = rest_.starts_with(token);
    if (found) advance(token.size());
    return found;
  }

  [[noreturn]] void expected(const std::string& what) const {
    throw Error(fmt::format("expected {} {}", what, rest_.empty() ? "before the end" : "here"), place_);
  }

  void expect(std::string_view token) {
    if (!accept(token)) expected(fmt::format("'{}'", token));
  }

  [[nodiscard]] std::string_view name_ahead() const {
    if (rest_.empty() || !is_letter(rest_[0])) return {};
    return rest_.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(rest_, continues_name) - rest_.begin()));
  }

  std::size_t add(Part part) {
    parts_.push_back(std::move(part));
    return parts_.size() - 1;
  }

  std::size_t operation(std::string_view symbol, const Place& place, const std::vector<std::size_t>& operands) {
    Part part{Part::Kind::call, std::string(symbol), place};
    for (const std::size_t operand : operands) part.arguments.push_back({operand});
    return add(std::move(part));
  }

  std::size_t chain(std::initializer_list<std::string_view> symbols, std::size_t (Parser::*operand)(), bool repeats) {
    for (std::size_t left = (this->*operand)(), links = 0;; ++links) {
      const Place place = place_;
      const auto* const symbol = std::ranges::find_if(symbols, [&](std::string_view s) { return accept(s); });
      if (symbol == symbols.end()) return left;
      if (links > 0 && !repeats) throw Error("comparisons do not chain", place, "write (a < b) * (b < c)");
      left = operation(*symbol, place, {left, (this->*operand)()});
    }
  }

  std::size_t comparison() { return chain({"<=", ">=", "==", "<", ">"}, &Parser::sum, false); }
  std::size_t sum() { return chain({"+", "-"}, &Parser::product, true); }
  std::size_t product() { return chain({"*", "/"}, &Parser::signed_power, true); }

  /// Every recursion passes through here.
  std::size_t signed_power() {
    if (++depth_ > limits::nesting)
      throw Error(fmt::format("this is nested more than {} deep", limits::nesting), place_);
    Place place = place_;
    std::size_t result = 0;
    if (accept("-")) {
      result = operation("negate", place, {signed_power()});
    } else if (accept("+")) {
      result = signed_power();
    } else {
      result = indexed();
      place = place_;
      if (rest_.starts_with("**")) throw Error("'**' is not an operator", place, "write ^ for a power");
      if (accept("^")) result = operation("^", place, {result, signed_power()});
    }
    --depth_;
    return result;
  }

  std::size_t indexed() {
    std::size_t result = primary();
    for (Place place = place_; accept("["); place = place_) {
      std::vector operands{result, rest_.starts_with(':') ? add({Part::Kind::number, "0", place}) : comparison()};
      const bool is_range = accept(":");
      if (is_range && !rest_.starts_with(']')) operands.push_back(comparison());
      expect("]");
      result = operation(is_range ? "[:]" : "[]", place, operands);
    }
    return result;
  }

  std::size_t primary() {
    Part part{Part::Kind::name, std::string(name_ahead()), place_};
    if (accept("(")) {
      const std::size_t inner = comparison();
      expect(")");
      return inner;
    }
    if (!part.text.empty()) {
      advance(part.text.size());
      part.delayed = delays_ > 0;
      return accept("(") ? call(std::move(part)) : add(std::move(part));
    }
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), part.number);
    if (error == std::errc::result_out_of_range) throw Error("this number is out of range", place_);
    if (error != std::errc()) expected("a number, a name or '('");
    advance(static_cast<std::size_t>(end - rest_.data()));
    part.kind = Part::Kind::number;
    return add(std::move(part));
  }

  std::size_t call(Part part) {
    part.kind = Part::Kind::call;
    part.ordinal = ++calls_[part.text];
    if (accept(")")) return add(std::move(part));
    do {
      std::string keyword = keyword_ahead();
      const bool is_first = part.arguments.empty();
      const std::size_t delays = is_first && keyword != "start" && (part.text == "prev" || part.text == "taps") ? 1 : 0;
      delays_ += delays;
      part.arguments.push_back({comparison(), std::move(keyword)});
      delays_ -= delays;
      if (is_first && (part.text == "measured" || part.text == "width")) {
        if (parts_.back().kind != Part::Kind::name) throw Error("expected the name of a group", parts_.back().place);
        if (part.text == "measured" || parts_.back().text != "x") parts_.back().kind = Part::Kind::word;
      }
    } while (accept(","));
    expect(")");
    return add(std::move(part));
  }

  /// Takes the `name =` before an argument, if there is one.
  std::string keyword_ahead() {
    std::string name(name_ahead());
    const std::string_view after = rest_.substr(std::min(rest_.find_first_not_of(' ', name.size()), rest_.size()));
    if (name.empty() || !after.starts_with('=') || after.starts_with("==")) return {};
    advance(name.size());
    advance(1);
    return name;
  }

  std::string_view rest_;
  Place place_;
  std::vector<Part> parts_;
  std::map<std::string, std::size_t> calls_;
  std::size_t depth_ = 0;
  std::size_t delays_ = 0;
};

}  // namespace

Expression Expression::parse(std::string_view text, const Place& start) { return Parser(text, start).parse(); }

bool is_name(std::string_view text) {
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, continues_name);
}

}  // namespace weft
