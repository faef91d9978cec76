#include "weft/graph/compile/plan/binding.hpp"

#include <fmt/core.h>

namespace weft::compile {
namespace {

template <class Element, class Number, class Visit>
void for_each_element(const Binding& binding, Element* elements, std::span<Number> numbers, Visit visit) {
  const Extents& size = binding.extent;
  const Strides& stride = binding.view.stride;
  require_numbers(static_cast<std::size_t>(volume(size)), numbers.size());
  auto number = numbers.begin();
  for (Count member = 0; member < size[Dim::member]; ++member) {
    for (Count i = 0; i < size[Dim::i]; ++i) {
      Element* row = elements + member * stride[Dim::member] + i * stride[Dim::i];
      for (Count j = 0; j < size[Dim::j]; ++j) visit(row[j * stride[Dim::j]], *number++);
    }
  }
}

}  // namespace

void Binding::read(const std::byte* buffer, std::span<double> numbers) const {
  const auto get = [](auto element, double& number) { number = element; };
  if (view.scalar == Scalar::f32) return for_each_element(*this, reinterpret_cast<const float*>(buffer), numbers, get);
  for_each_element(*this, reinterpret_cast<const double*>(buffer), numbers, get);
}

void Binding::write(std::byte* buffer, std::span<const double> numbers) const {
  const auto set = []<class T>(T& element, double number) { element = T(number); };
  if (view.scalar == Scalar::f32) return for_each_element(*this, reinterpret_cast<float*>(buffer), numbers, set);
  for_each_element(*this, reinterpret_cast<double*>(buffer), numbers, set);
}

void require_numbers(std::size_t held, std::size_t given) {
  if (held != given) throw Error(fmt::format("this variable holds {} numbers, not {}", held, given));
}

}  // namespace weft::compile
