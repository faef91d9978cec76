#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/models/data/cells.hpp"
#include "weft/models/data/labels.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/table.hpp"

namespace weft {
namespace {

bool is_fraction(double number) { return !std::isnan(number) && number != std::floor(number); }

}  // namespace

bool means_missing(std::string_view cell) {
  using namespace std::string_view_literals;
  constexpr std::array markers{""sv,    "NA"sv,  "N/A"sv, "n/a"sv,  "#N/A"sv, "<NA>"sv,
                               "NaN"sv, "nan"sv, "NAN"sv, "NULL"sv, "null"sv, "?"sv};
  return cell.size() <= 4 && std::ranges::find(markers, cell) != markers.end();
}

struct Table::Column::Spellings {
  std::once_flag found;
  std::map<std::string, std::string> usual;
};

Table::Column::Column(std::string name, const std::vector<std::string>& labels)
    : name_(std::move(name)), numbers_(labels.size(), std::nan("")), kind_(Kind::text) {
  auto source = std::make_shared<Source>(Source{.name = name_});
  std::vector<std::size_t> ends;
  for (const std::string& label : labels) {
    source->text += boost::replace_all_copy(label, "\"", "\"\"") + '\n';
    ends.push_back(source->text.size());
  }
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    text_.cells.emplace_back(&source->text[begin], end - begin - 1);
    begin = end;
  }
  text_.source = std::move(source);
}

Table::Column::Column(std::string name, std::vector<double> numbers, Text text)
    : name_(std::move(name)),
      numbers_(std::move(numbers)),
      text_(std::move(text)),
      spellings_(text_.unifies_case ? std::make_shared<Spellings>() : nullptr) {}

bool Table::Column::is_text() const {
  if (kind_ != Kind::by_its_cells || is_dated()) return true;
  std::ptrdiff_t lead_of_words = 0;
  std::optional<std::string_view> unit;
  bool are_quantities = true;
  for (std::size_t row = 0; row < text_.cells.size(); ++row) {
    const std::string_view cell = text_.cells[row];
    if (!std::isnan(numbers_[row])) {
      if (is_fraction(numbers_[row])) return false;
      --lead_of_words;
    } else if (!means_missing(cell)) {
      ++lead_of_words;
      if (is_number(cell) || is_spreadsheet_error(cell)) return false;
      if (!are_quantities) continue;
      const std::string_view own = unit_of(cell);
      are_quantities = !own.empty() && own == unit.value_or(own);
      unit = own;
    }
  }
  return lead_of_words > 0 && !are_quantities;
}

bool Table::Column::is_dated() const {
  constexpr std::size_t sampled = 100;
  std::ptrdiff_t lead = 0;
  for (std::size_t row = 0; row < std::min(text_.cells.size(), sampled); ++row) {
    if (!means_missing(text_.cells[row])) lead += std::isnan(numbers_[row]) && is_date(text_.cells[row]) ? 1 : -1;
  }
  return lead > 0 && kind_ != Kind::labels;
}

bool Table::Column::is_ragged(std::size_t row) const { return std::ranges::binary_search(text_.ragged_rows, row); }

bool Table::Column::is_missing(std::size_t row) const {
  return std::isnan(numbers_.at(row)) && (text_.cells.empty() || means_missing(text_.cells[row])) && !is_ragged(row);
}

bool Table::Column::has_number(std::size_t row) const {
  return std::isfinite(numbers_.at(row)) && !text_.has_doubtful_marks && kind_ != Kind::labels;
}

double Table::Column::number(std::size_t row) const {
  if (!has_number(row)) refuse(row);
  return numbers_[row];
}

std::vector<double> Table::Column::numbers() const {
  for (std::size_t row = 0; row < size(); ++row) std::ignore = number(row);
  return numbers_;
}

bool Table::Column::has_label(std::size_t row) const {
  return text_.cells.empty() ? std::isfinite(numbers_.at(row)) : !text_.cells.at(row).empty();
}

std::string Table::Column::spelling(std::size_t row) const {
  const double number = numbers_.at(row);
  if (!has_label(row)) refuse(row);
  // A spreadsheet may write 12 as 12.0.
  if (text_.cells.empty() ||
      (number == std::floor(number) && text_.cells[row].find_first_of(".,") != std::string_view::npos))
    return fmt::format("{}", number);
  return text_of_cell(text_.cells[row]);
}

const Table::Column::Spellings& Table::Column::spellings() const {
  static const Spellings none;
  if (!spellings_) return none;
  std::call_once(spellings_->found, [&] {
    std::unordered_map<std::string_view, std::size_t> by_cell;
    for (std::size_t row = 0; row < size(); ++row) {
      if (std::isnan(numbers_[row]) && !means_missing(text_.cells[row])) ++by_cell[text_.cells[row]];
      if (by_cell.size() > 4 * limits::categories) return;  // then they are keys, in which case may count
    }
    std::map<std::string, std::size_t> counts;
    for (const auto& [cell, count] : by_cell) counts[text_of_cell(cell)] += count;
    spellings_->usual = unify_case(counts);
  });
  return *spellings_;
}

std::string Table::Column::label(std::size_t row) const {
  std::string own = spelling(row);
  const auto& usual = spellings().usual;
  if (const auto found = usual.find(own); found != usual.end()) return found->second;
  return own;
}

Place Table::Column::place(std::size_t row) const {
  if (text_.cells.empty()) return {};
  return place_of(text_.source, static_cast<std::size_t>(text_.cells[row].data() - text_.source->text.data()));
}

Table::Column Table::Column::without(std::span<const std::size_t> rows) const {
  std::ignore = spellings();  // while all rows have a say
  Column result = *this;
  for (const std::size_t row : rows) {
    result.numbers_.at(row) = std::nan("");
    if (!text_.cells.empty()) result.text_.cells[row] = text_.cells[row].substr(0, 0);
    if (is_ragged(row)) std::erase(result.text_.ragged_rows, row);
  }
  return result;
}

Table::Column Table::Column::only(std::span<const std::size_t> rows) const {
  std::ignore = spellings();  // while all rows have a say
  Column result(name_, {}, {.source = text_.source, .has_doubtful_marks = text_.has_doubtful_marks});
  result.kind_ = kind_;
  result.spellings_ = spellings_;
  for (const std::size_t row : rows) {
    if (is_ragged(row)) result.text_.ragged_rows.push_back(result.size());
    result.numbers_.push_back(numbers_.at(row));
    if (!text_.cells.empty()) result.text_.cells.push_back(text_.cells[row]);
  }
  return result;
}

Table::Column Table::Column::verbatim() const {
  Column result = *this;
  result.is_verbatim_ = true;
  return result;
}

Table::Column Table::Column::renamed(std::string name) const {
  Column result = *this;
  result.name_ = std::move(name);
  return result;
}

Table::Column Table::Column::as_labels() const {
  Column result = *this;
  result.kind_ = Kind::labels;
  return result;
}

std::string Table::Column::remedy_for(std::string_view cell) const {
  std::string marker = "if it means missing, name it with `marker`";
  const std::string labels = fmt::format("if the column holds labels, give `labels` '{}'", name_);
  if (is_spreadsheet_error(cell)) return "mend the formula that gave it; " + marker;
  if (std::isinf(parse_number(cell))) return marker;
  if (is_number(cell)) return "the column mixes decimal points and commas; see `decimal`";
  if (is_date(cell)) return "a date or a time is no measurement; give a number, such as the hours since the start";
  if (cell.find_first_of("<>") == 0 && has_digit(cell)) return "it is a limit; put a value in its place, or " + marker;
  if (is_text()) return "the column holds words, where numbers are needed";

  const bool has_fractions = std::ranges::any_of(numbers_, is_fraction);
  const bool has_plain_numbers = std::ranges::any_of(numbers_, [](double x) { return !std::isnan(x); });
  const std::string_view unit = unit_of(cell);
  // Among whole numbers, 316L is a grade.
  const bool is_quantity =
      has_plain_numbers ? is_unit(unit) && (has_fractions || unit.size() > 1 || unit == "%") : !unit.empty();
  if (is_quantity)
    return has_plain_numbers ? "units belong in the column's name" : "units belong in the column's name; " + labels;
  return has_fractions ? "correct it; " + marker : labels + "; " + marker;
}

void Table::Column::refuse(std::size_t row) const {
  if (is_ragged(row)) throw Error("this row has too few or too many cells", place(row));
  if (kind_ == Kind::labels && !is_missing(row))
    throw Error(fmt::format("column '{}' is read as labels, where numbers are needed", name_), place(row));
  if (text_.cells.empty()) throw Error(fmt::format("column '{}' holds {} in row {}", name_, numbers_[row], row + 1));
  const std::string_view cell = text_.cells[row];
  if (means_missing(cell)) {
    throw Error(fmt::format("a value of column '{}' is missing", name_), place(row),
                "fill it in, or remove the row; a model file may say missing = \"fill\"");
  }
  if (text_.has_doubtful_marks) {
    throw Error(fmt::format("column '{}' may have separators of thousands", name_), place(row),
                "say which mark is decimal, with `decimal`");
  }
  if (cell == not_calculated) {
    throw Error(fmt::format("a formula in column '{}' was never calculated", name_), place(row),
                "open the workbook in a spreadsheet, have it recalculated, and save it");
  }
  throw Error(fmt::format("'{}' in column '{}' is not a finite number", cell, name_), place(row), remedy_for(cell));
}

}  // namespace weft
