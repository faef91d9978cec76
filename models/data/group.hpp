#pragma once

#include <optional>

#include "weft/graph/ir/graph.hpp"
#include "weft/models/data/table.hpp"

namespace weft {

/// How numbers in the user's units become numbers that suit a net.
struct Scale {
  enum class Method : std::uint8_t { standard, range, none, categories, log };

  /// Mean 0 and standard deviation 1.
  static Scale standard() { return {}; }
  /// The least value goes to `low` and the greatest to `high`.
  static Scale range(double low, double high) { return {Method::range, low, high}; }
  static Scale none() { return {Method::none}; }
  /// The logarithm, standardised.
  static Scale log() { return {Method::log}; }
  /// Each different cell is a label, even if it is a number.
  static Scale categories() { return {Method::categories}; }

  Method method = Method::standard;
  double low = 0;
  double high = 1;
  /// A missing number reads as the column's median, and a missing label as none of the labels.
  bool fills_missing = false;
  /// Columns whose logarithm is what is scaled.
  std::vector<std::string> logarithmic;
};

/// A column as a model knows it: scaled = base + (x - origin) / unit. A constant column has a unit of 0, and scales to
/// `base`. A text column is one element for each label, 1 for the row's own and 0 for the others.
struct Feature {
  [[nodiscard]] std::size_t width() const { return labels.empty() ? 1 : labels.size(); }
  [[nodiscard]] double gain() const { return unit == 0 ? 0 : 1 / unit; }
  [[nodiscard]] double scaled(double x) const;
  /// The position of a cell's label, or else of the only one that differs from it in letter case or spaces alone.
  [[nodiscard]] std::optional<std::size_t> find(const Table::Column& column, std::size_t row) const;

  std::string name;
  double origin = 0;
  double unit = 1;
  double base = 0;
  std::vector<std::string> labels;
  /// x stands for its logarithm, taken of at least half of `least`.
  bool logarithmic = false;
  bool fills_missing = false;
  /// Of the training rows.
  double least = 0;
  double median = 0;
  double greatest = 0;
};

/// Columns that a graph reads as one vector.
struct Group {
  /// The scaling comes from `rows` alone.
  static Group fit(std::string name, const Table& table, const std::vector<std::string>& patterns,
                   std::span<const std::size_t> rows, const Scale& scale);

  /// A text column with more different labels than this holds names or dates, and not categories.
  static std::size_t most_labels(std::size_t rows);

  /// Takes the scaling of the columns that `parent` has too. Refuses another order of them, or another kind of scale.
  void inherit(const Group& parent);

  [[nodiscard]] std::size_t width() const;
  [[nodiscard]] std::vector<std::string> columns() const;
  /// Where a column's elements begin, if it is in the group.
  [[nodiscard]] std::optional<std::size_t> element_of(const std::string& column) const;

  /// The user's units are always float64, since a timestamp has no digits to spare in float32.
  [[nodiscard]] Value to_scaled(const Value& in_user_units) const;
  [[nodiscard]] Value to_user(const Value& scaled) const;

  /// The same for numbers that are stored a row after another.
  [[nodiscard]] std::vector<double> scaled(std::vector<double> elements) const;

  /// The group's elements in the user's units, a row after another.
  [[nodiscard]] std::vector<double> read(const Table& table, std::span<const std::size_t> rows) const;
  /// The reverse: adds columns of `size` rows to `table`, whose other cells are empty. A text column gets the label of
  /// its largest element.
  void write(std::span<const double> elements, std::span<const std::size_t> rows, Table& table,
             std::optional<std::size_t> size = {}) const;

  std::string name;
  std::vector<Feature> features;
};

}  // namespace weft
