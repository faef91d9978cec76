#include "weft/models/io/json.hpp"

#include <charconv>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "weft/graph/ir/check.hpp"

namespace weft::storage {
namespace {

/// Reads the text without building anything. A parser callback could do the same, but takes quadratic time on arrays.
class Inspector : public nlohmann::json_sax<Json> {
 public:
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(std::string& name) override {
    if (!keys_.back().insert(name).second) throw Error(fmt::format("the key '{}' is repeated", name));
    return true;
  }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    throw Error("its header is not JSON");
  }

 private:
  bool enter() {
    constexpr std::size_t deepest = 32;
    if (keys_.size() == deepest) throw Error("its header is nested too deeply");
    keys_.emplace_back();
    return true;
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Json parse(std::string_view text) {
  Inspector inspector;
  Json::sax_parse(text, &inspector);
  return Json::parse(text);
}

Json from_number(double number) { return std::isfinite(number) ? Json(number) : Json(fmt::format("{}", number)); }

double to_number(const Json& json) {
  if (!json.is_string()) return json.get<double>();
  const auto& text = json.get_ref<const std::string&>();
  double number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    throw Error(fmt::format("'{}' is not a number", text));
  }
  return number;
}

std::size_t to_count(const Json& json, std::size_t end) {
  if (!json.is_number_unsigned() || json.get<std::size_t>() >= end) {
    throw Error(fmt::format("{} is out of range", json.dump()));
  }
  return json.get<std::size_t>();
}

Json from_shape(Shape shape) {
  return shape.is_matrix ? Json::array({shape.rows, shape.columns}) : Json::array({shape.rows});
}

Shape to_shape(const Json& json) {
  const Shape shape =
      json.size() == 1 ? Shape(to_count(json.at(0))) : Shape(to_count(json.at(0)), to_count(json.at(1)));
  check_shape(shape, {});
  return shape;
}

Precision to_precision(const Json& json) {
  if (json != "float32" && json != "float64") throw Error(fmt::format("{} is not a precision", json.dump()));
  return json == "float32" ? Precision::float32 : Precision::float64;
}

}  // namespace weft::storage
