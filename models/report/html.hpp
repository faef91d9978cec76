#pragma once

#include <string>
#include <type_traits>

#include <fmt/core.h>

namespace weft::reporting {

/// Markup. A string becomes markup only by being escaped, and tags come only from the literal patterns of `of`.
class Html {
  template <class T>
  using Argument = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;

 public:
  Html() = default;
  explicit Html(std::string_view text);

  /// As `fmt::format`, with each argument that is neither a number nor markup escaped.
  template <class... Args>
  static Html of(fmt::format_string<Argument<Args>...> pattern, const Args&... arguments) {
    Html result;
    result.markup_ = fmt::format(pattern, argument(arguments)...);
    return result;
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return first += second; }

  [[nodiscard]] bool empty() const { return markup_.empty(); }
  [[nodiscard]] const std::string& str() const { return markup_; }

 private:
  template <class T>
  static Argument<T> argument(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      return Html(value).markup_;
    }
  }

  std::string markup_;
};

}  // namespace weft::reporting
