#include "weft/models/data/table.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/models/data/labels.hpp"
#include "weft/models/data/numbers.hpp"

namespace weft {

Table::Table(std::vector<Column> columns, std::string origin, Remarks remarks)
    : origin_(std::move(origin)), remarks_(std::move(remarks)) {
  for (Column& column : columns) add(std::move(column));
}

void Table::add(Column column) {
  if (!columns_.empty() && column.size() != rows()) {
    throw Error(fmt::format("column '{}' has {} rows, but the others have {}", column.name(), column.size(), rows()));
  }
  columns_.push_back(std::make_shared<const Column>(std::move(column)));
}

void Table::add(const std::vector<std::string>& names, std::span<const double> by_rows) {
  for (std::size_t n = 0; n < names.size(); ++n) {
    std::vector<double> column;
    for (std::size_t at = n; at < by_rows.size(); at += names.size()) column.push_back(by_rows[at]);
    add({names[n], std::move(column)});
  }
}

void Table::replace(Column column) {
  const auto place = std::ranges::find(columns_, &this->column(column.name()), &std::shared_ptr<const Column>::get);
  *place = std::make_shared<const Column>(std::move(column));
}

Table Table::only(std::span<const std::size_t> rows) const {
  Table result({}, origin_, {.markers = remarks_.markers});
  for (const auto& column : columns_) result.add(column->only(rows));
  return result;
}

Table Table::with_missing(const std::vector<std::string>& markers) const {
  Table result = *this;
  for (const std::string& marker : markers) {
    if (std::ranges::count(result.remarks_.markers, marker) != 0) continue;
    result.remarks_.markers.push_back(marker);
    const double number = parse_number(marker, marker.find(',') == std::string::npos ? '.' : ',');
    for (std::shared_ptr<const Column>& shared : result.columns_) {
      const std::vector<std::string_view>& cells = shared->text_.cells;
      std::vector<std::size_t> rows;
      for (std::size_t row = 0; row < shared->size(); ++row) {
        if (shared->numbers_[row] == number || (!cells.empty() && cells[row] == marker)) rows.push_back(row);
      }
      if (!rows.empty()) shared = std::make_shared<const Column>(shared->without(rows));
    }
  }
  return result;
}

bool Table::is_empty(std::size_t row) const {
  return std::ranges::all_of(columns_, [&](const auto& column) { return column->is_missing(row); });
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> all;
  for (const auto& column : columns_) all.push_back(column->name());
  return all;
}

std::vector<const Table::Column*> Table::named(const std::string& name) const {
  const std::string bare = with_plain_spaces(name);
  std::vector<const Column*> exact;
  std::vector<const Column*> alike;
  for (const auto& column : columns_) {
    if (column->name() == name) exact.push_back(column.get());
    if (column->name().size() == bare.size() && boost::iequals(column->name(), bare, std::locale::classic())) {
      alike.push_back(column.get());
    }
  }
  return exact.empty() ? alike : exact;
}

const Table::Column& Table::column(const std::string& name) const {
  throw_if_cancelled();
  const std::vector<const Column*> found = named(name);
  if (found.empty()) throw Error(fmt::format("{} has no column '{}'", origin_, name), {}, suggest(name, names()));
  if (found.size() > 1) throw Error(fmt::format("{} has {} columns named '{}'", origin_, found.size(), name));
  return *found[0];
}

std::vector<std::string> Table::expand(const std::vector<std::string>& patterns) const {
  std::vector<std::string> result;
  for (const std::string& pattern : patterns) {
    const std::size_t known = result.size();
    for (const bool exactly : {true, false}) {
      const auto cased = [&](const std::string& text) {
        return exactly ? text : boost::to_lower_copy(text, std::locale::classic());
      };
      const auto fits = [&](const std::string& name) { return !name.empty() && matches(cased(pattern), cased(name)); };
      if (result.size() == known && !has(pattern)) std::ranges::copy_if(names(), std::back_inserter(result), fits);
    }
    if (result.size() == known) result.push_back(column(pattern).name());
  }
  return result;
}

}  // namespace weft
