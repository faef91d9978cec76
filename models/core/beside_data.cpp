#include "weft/models/core/beside_data.hpp"

#include <algorithm>

namespace weft {
namespace {

using Positions = std::vector<std::size_t>;

bool is_numbered(const Table& results) {
  return results.names().size() > 1 && results.names()[0] == "row" && results.has("reached");
}

/// For each result, the row that it is for.
Positions sources_of(const Table& results) {
  const Table::Column* numbers = is_numbered(results) ? &results.column("row") : nullptr;
  Positions sources(results.rows());
  for (std::size_t n = 0; n < sources.size(); ++n)
    sources[n] = numbers == nullptr ? n : static_cast<std::size_t>(numbers->number(n)) - 1;
  return sources;
}

}  // namespace

Table with_rows_of(const Table& data, std::span<const std::size_t> rows, const Table& results) {
  const Positions sources = sources_of(results);
  Positions taken;
  Positions empty;
  std::vector<double> numbers;
  for (std::size_t row = 0, next = 0; row < data.rows(); ++row) {
    const std::size_t before = taken.size();
    while (next < sources.size() && rows[sources[next]] == row) taken.push_back(next++);
    if (taken.size() == before) {
      empty.push_back(before);
      taken.push_back(0);
    }
    numbers.resize(taken.size(), static_cast<double>(row + 1));
  }

  Table all_rows = results.only(taken);
  for (const std::string& name : all_rows.names()) all_rows.replace(all_rows.column(name).without(empty));
  if (is_numbered(results)) all_rows.replace({"row", std::move(numbers)});
  return all_rows;
}

Table with_columns_of(const Table& data, const std::vector<std::string>& columns, const Table& results) {
  if (columns.empty()) return results;
  const Table sources = data.only(sources_of(results));
  Table both({}, results.origin());
  for (const std::string& name : columns) {
    std::string own = name;
    while (results.has(own) || both.has(own)) own += "_measured";
    both.add(sources.column(name).renamed(own).verbatim());
  }
  for (const std::string& name : results.names()) both.add(results.column(name));
  return both;
}

}  // namespace weft
