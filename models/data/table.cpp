#include "weft/models/data/table.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include "weft/graph/names.hpp"
#include "weft/models/data/numbers.hpp"

namespace weft {
namespace {

/// The "%" of "5%", or the "$" of "$5"; empty if the cell has no number at either end.
std::string_view unit_of(std::string_view cell) {
  constexpr std::string_view numeric = "0123456789.,+- ";
  if (cell.find_first_of("0123456789") == std::string_view::npos) return {};
  const std::size_t first = cell.find_first_not_of(numeric);
  if (first != 0) return cell.substr(std::min(first, cell.size()));
  const std::string_view sign = cell.substr(0, cell.find_first_of(numeric));
  const bool is_money = sign == "$" || sign == "€" || sign == "£" || sign == "¥";
  return is_money ? sign : std::string_view();
}

bool is_spreadsheet_error(std::string_view cell) {
  return cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?') || cell == "#NOT-CALCULATED");
}

/// Three runs of digits, or two with a colon or a month's name: 2024-01-31, 18.00.00, 9:30 or 31 Jan 2024.
bool is_date(std::string_view cell) {
  constexpr std::array months{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"};
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::size_t runs = 0;
  for (std::size_t n = 0; n < cell.size(); ++n) runs += is_digit(cell[n]) && (n == 0 || !is_digit(cell[n - 1])) ? 1 : 0;
  if (runs < 2) return false;
  if (cell.find_first_not_of("0123456789-/.:+ TZAPM") == std::string_view::npos)
    return runs > 2 || cell.find(':') != std::string_view::npos;
  return std::ranges::any_of(months,
                             [&](const char* month) { return boost::icontains(cell, month, std::locale::classic()); });
}

}  // namespace

bool means_missing(std::string_view cell) {
  constexpr std::array markers{"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "?"};
  return std::ranges::find(markers, cell) != markers.end();
}

Table::Column::Column(std::string name, const std::vector<std::string>& labels)
    : name_(std::move(name)), numbers_(labels.size(), std::nan("")), holds_labels_(true) {
  auto source = std::make_shared<Source>(Source{.name = name_});
  std::vector<std::size_t> ends;
  for (const std::string& label : labels) {
    source->text += boost::replace_all_copy(label, "\"", "\"\"") + '\n';
    ends.push_back(source->text.size());
  }
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    cells_.emplace_back(&source->text[begin], end - begin - 1);
    begin = end;
  }
  source_ = std::move(source);
}

Table::Column::Column(std::string name, std::vector<double> numbers, std::vector<std::string_view> cells,
                      std::shared_ptr<const Source> source, std::string problem)
    : name_(std::move(name)),
      numbers_(std::move(numbers)),
      cells_(std::move(cells)),
      source_(std::move(source)),
      problem_(std::move(problem)) {}

bool Table::Column::is_text() const {
  if (holds_labels_ || is_dated()) return true;
  std::ptrdiff_t lead_of_words = 0;
  std::optional<std::string_view> unit;
  bool are_quantities = true;
  for (std::size_t row = 0; row < cells_.size(); ++row) {
    if (!std::isnan(numbers_[row])) {
      if (numbers_[row] != std::floor(numbers_[row])) return false;
      --lead_of_words;
    } else if (!means_missing(cells_[row])) {
      ++lead_of_words;
      if (is_number(cells_[row]) || is_spreadsheet_error(cells_[row])) return false;
      const std::string_view own = unit_of(cells_[row]);
      are_quantities = are_quantities && !own.empty() && own == unit.value_or(own);
      unit = own;
    }
  }
  return lead_of_words > 0 && !are_quantities;
}

bool Table::Column::is_dated() const {
  constexpr std::size_t sampled = 100;
  std::ptrdiff_t lead = 0;
  for (std::size_t row = 0; row < std::min(cells_.size(), sampled); ++row) {
    if (!is_missing(row)) lead += std::isnan(numbers_[row]) && is_date(cells_[row]) ? 1 : -1;
  }
  return lead > 0;
}

bool Table::Column::is_missing(std::size_t row) const {
  return std::isnan(numbers_.at(row)) && (cells_.empty() || means_missing(cells_[row]));
}

bool Table::Column::has_number(std::size_t row) const { return std::isfinite(numbers_.at(row)) && problem_.empty(); }

double Table::Column::number(std::size_t row) const {
  if (!has_number(row)) refuse(row);
  return numbers_[row];
}

std::vector<double> Table::Column::numbers() const {
  for (std::size_t row = 0; row < size(); ++row) std::ignore = number(row);
  return numbers_;
}

std::string Table::Column::label(std::size_t row) const {
  if (cells_.empty()) return fmt::format("{}", number(row));
  if (cells_.at(row).empty()) refuse(row);
  // A spreadsheet may write 12 as 12.0.
  if (numbers_[row] == std::floor(numbers_[row]) && cells_[row].find_first_of(".,") != std::string_view::npos)
    return fmt::format("{}", numbers_[row]);
  return boost::replace_all_copy(std::string(cells_[row]), "\"\"", "\"");
}

Place Table::Column::place(std::size_t row) const {
  if (cells_.empty()) return {};
  return place_of(source_, static_cast<std::size_t>(cells_[row].data() - source_->text.data()));
}

Table::Column Table::Column::as_written(std::string name) const {
  constexpr std::size_t exact_digits = 15;
  const auto is_code = [](std::string_view cell) {
    return cell.size() > 1 && cell.find_first_not_of("0123456789") == std::string_view::npos &&
           (cell[0] == '0' || cell.size() > exact_digits);
  };
  Column result = *this;
  result.name_ = std::move(name);
  if (!problem_.empty() || is_text() || std::ranges::any_of(cells_, is_code)) {
    std::ranges::fill(result.numbers_, std::nan(""));
    result.holds_labels_ = true;
  }
  return result;
}

Table::Column Table::Column::without(std::span<const std::size_t> rows) const {
  Column result = *this;
  for (const std::size_t row : rows) {
    result.numbers_.at(row) = std::nan("");
    if (!cells_.empty()) result.cells_[row] = cells_[row].substr(0, 0);
  }
  return result;
}

void Table::Column::refuse(std::size_t row) const {
  if (!problem_.empty()) throw Error(fmt::format("column '{}' {}", name_, problem_), place(row));
  if (cells_.empty()) throw Error(fmt::format("column '{}' holds {} in row {}", name_, numbers_[row], row + 1));
  if (means_missing(cells_[row])) {
    throw Error(fmt::format("a value of column '{}' is missing", name_), place(row),
                "fill it in, or remove the row; a model file may say missing = \"fill\"");
  }
  throw Error(fmt::format("'{}' in column '{}' is not a finite number", cells_[row], name_), place(row),
              std::isnan(numbers_[row]) && is_number(cells_[row])
                  ? "the column mixes decimal points and commas; see --decimal"
                  : "units belong in the column's name; if it means missing, name it with --marker");
}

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
  for (const auto& whole : columns_) {
    Column column(whole->name_, {}, {}, whole->source_, whole->problem_);
    column.holds_labels_ = whole->holds_labels_;
    for (const std::size_t row : rows) {
      column.numbers_.push_back(whole->numbers_.at(row));
      if (!whole->cells_.empty()) column.cells_.push_back(whole->cells_[row]);
    }
    result.add(std::move(column));
  }
  return result;
}

Table Table::with_missing(const std::vector<std::string>& markers) const {
  Table result = *this;
  for (const std::string& marker : markers) {
    if (std::ranges::count(result.remarks_.markers, marker) != 0) continue;
    result.remarks_.markers.push_back(marker);
    const double number = parse_number(marker, marker.find(',') == std::string::npos ? '.' : ',');
    for (std::shared_ptr<const Column>& shared : result.columns_) {
      Column column = *shared;
      for (std::size_t row = 0; row < column.size(); ++row) {
        if (column.numbers_[row] != number && (column.cells_.empty() || column.cells_[row] != marker)) continue;
        column.numbers_[row] = std::nan("");
        if (!column.cells_.empty()) column.cells_[row] = column.cells_[row].substr(0, 0);
      }
      shared = std::make_shared<const Column>(std::move(column));
    }
  }
  return result;
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> all;
  for (const auto& column : columns_) all.push_back(column->name());
  return all;
}

std::vector<const Table::Column*> Table::named(const std::string& name) const {
  const std::string bare = boost::trim_copy(name, std::locale::classic());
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
