#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weft {

/// The state of a run as a list of numbers. The same calls write it and read it back, so the two cannot disagree.
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::vector<double> written) : numbers_(std::move(written)), is_reading_(true) {}

  [[nodiscard]] bool is_reading() const { return is_reading_; }
  [[nodiscard]] std::vector<double> numbers() && { return std::move(numbers_); }

  /// Takes numbers, optionals, lists and maps of them, and whatever has a method `archive`.
  template <class... Items>
  void operator()(Items&... items) {
    (exchange(items), ...);
  }
  /// For numbers whose count both sides know.
  void fixed(std::span<double> numbers);

 private:
  template <class Number>
    requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
  void exchange(Number& item) {
    auto number = static_cast<double>(item);
    fixed({&number, 1});
    if constexpr (std::is_floating_point_v<Number>) {
      item = number;
    } else if (is_reading_) {
      require(std::abs(number) <= 0x1p53);
      item = static_cast<Number>(static_cast<std::int64_t>(number));
    }
  }

  template <class Item>
  void exchange(std::optional<Item>& item) {
    bool is_present = item.has_value();
    Item value = item.value_or(Item());
    (*this)(is_present, value);
    item = is_present ? std::optional(value) : std::nullopt;
  }

  template <class List>
    requires requires(List list) { list.resize(0); }
  void exchange(List& list) {
    std::size_t size = list.size();
    exchange(size);
    require(!is_reading_ || size <= numbers_.size());
    list.resize(size);
    for (auto& item : list) exchange(item);
  }

  template <class Key, class Item>
  void exchange(std::map<Key, Item>& map) {
    std::vector<std::pair<Key, Item>> entries(map.begin(), map.end());
    exchange(entries);
    map = {entries.begin(), entries.end()};
  }

  template <class First, class Second>
  void exchange(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class Item>
    requires requires(Item item, Archive archive) { item.archive(archive); }
  void exchange(Item& item) {
    item.archive(*this);
  }

  static void require(bool fits);

  std::vector<double> numbers_;
  std::size_t next_ = 0;
  bool is_reading_ = false;
};

}  // namespace weft
