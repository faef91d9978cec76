#include "weft/models/data/xlsx.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <vector>

#include <boost/algorithm/string.hpp>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <pugixml.hpp>
#include <zip.h>

#include "weft/graph/limits.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/scanner.hpp"

namespace weft {
namespace {

using pugi::xml_node;

/// Some writers give every element a namespace prefix.
bool is_named(const char* qualified, std::string_view name) {
  const std::string_view whole = qualified;
  return whole.substr(whole.find(':') + 1) == name;
}

std::vector<xml_node> children(xml_node parent, std::string_view name) {
  std::vector<xml_node> found;
  for (const xml_node node : parent) {
    if (is_named(node.name(), name)) found.push_back(node);
  }
  return found;
}

xml_node child(xml_node parent, std::string_view name) {
  return parent.find_child([&](xml_node node) { return is_named(node.name(), name); });
}

/// Plain text, or runs of formatted text.
std::string text_of(xml_node item) {
  std::string text = child(item, "t").child_value();
  for (const xml_node run : children(item, "r")) text += child(run, "t").child_value();
  return text;
}

/// "C7" is in column 3.
std::size_t column_of(std::string_view reference) {
  std::size_t column = 0;
  for (const char letter : reference.substr(0, 3)) {
    if (letter >= 'A' && letter <= 'Z') column = 26 * column + static_cast<std::size_t>(letter - 'A' + 1);
  }
  return column;
}

/// "1.25" as "125e-2", which is the same number under either decimal mark.
std::string without_point(std::string number) {
  const std::size_t point = number.find('.');
  const std::size_t end = std::min(number.find_first_of("eE"), number.size());
  if (point > end) return number;
  const double exponent =
      (end < number.size() ? parse_number(number.substr(end + 1)) : 0) - static_cast<double>(end - point - 1);
  return fmt::format("{}e{}", number.erase(end).erase(point, 1), exponent);
}

class Workbook {
 public:
  Workbook(std::string bytes, bool has_decimal_commas)
      : bytes_(std::move(bytes)), has_decimal_commas_(has_decimal_commas) {
    zip_source_t* source = zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, nullptr);
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!archive_) {
      zip_source_free(source);
      throw Error("it is not a workbook, or it is cut short or locked by a password");
    }

    std::map<std::string, std::string> targets;
    const pugi::xml_document relations = part("_rels/workbook.xml.rels");
    for (const xml_node relation : relations.document_element()) {
      const std::string& target = targets[relation.attribute("Id").value()] = relation.attribute("Target").value();
      const std::string_view type = relation.attribute("Type").value();
      if (type.ends_with("/sharedStrings")) read_strings(part(target));
      if (type.ends_with("/styles")) read_styles(part(target));
    }
    const pugi::xml_document book = part("workbook.xml");
    for (const xml_node sheet : children(child(book.document_element(), "sheets"), "sheet")) {
      const auto id = sheet.find_attribute([](pugi::xml_attribute a) { return is_named(a.name(), "id"); });
      sheets.push_back(
          {sheet.attribute("name").value(), targets[id.value()],
           !sheet.attribute("state").empty() && sheet.attribute("state").value() != std::string_view("visible")});
    }
  }

  struct Sheet {
    std::string name;
    std::string target;
    bool is_hidden;
  };
  std::vector<Sheet> sheets;

  /// Empty for a sheet with no values.
  [[nodiscard]] std::string as_csv(const Sheet& sheet) const {
    struct Cell {
      std::string text;
      bool is_number;
    };
    std::map<std::size_t, std::map<std::size_t, Cell>> grid;
    std::set<std::size_t> columns;
    std::size_t row_number = 0;
    std::size_t bytes = 0;
    const pugi::xml_document document = part(sheet.target);
    for (const xml_node row : children(child(document.document_element(), "sheetData"), "row")) {
      row_number = std::max<std::size_t>(row_number + 1, row.attribute("r").as_uint());
      std::size_t column = 0;
      for (const xml_node cell : children(row, "c")) {
        column = std::max(column + 1, column_of(cell.attribute("r").value()));
        std::string text = value_of(cell);
        if (text.empty()) continue;
        columns.insert(column);
        require_size((bytes += text.size()) + row_number * (*columns.rbegin() - *columns.begin() + 1));
        grid[row_number][column] = {std::move(text), cell.attribute("t").as_string("n") == std::string_view("n")};
      }
    }
    if (grid.empty()) return {};

    const auto has_decimal_comma = [](const Cell& cell) {
      return cell.text.starts_with('"') && !std::isnan(parse_number(cell.text.substr(1, cell.text.size() - 2), ','));
    };
    const bool mixes_marks = has_decimal_commas_ || std::ranges::any_of(grid, [&](const auto& row) {
                               return std::ranges::any_of(row.second | std::views::values, has_decimal_comma);
                             });

    std::string csv;
    for (std::size_t row = 1; !grid.empty(); ++row) {
      const auto cells = grid.extract(row);
      std::size_t column = *columns.begin();
      for (const auto& [at, cell] : cells ? cells.mapped() : decltype(grid)::mapped_type())
        csv.append(at - std::exchange(column, at), ',') +=
            cell.is_number && mixes_marks ? without_point(cell.text) : cell.text;
      csv.append(*columns.rbegin() - column, ',') += '\n';
    }
    return csv;
  }

 private:
  static void require_size(std::size_t bytes) {
    if (bytes > limits::sheet_bytes)
      throw Error(fmt::format("it unpacks to more than {} GiB", limits::sheet_bytes >> 30));
  }

  [[nodiscard]] pugi::xml_document part(const std::string& target) const {
    const std::string name = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    zip_stat_t entry{};
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen(archive_.get(), name.c_str(), 0),
                                                                 zip_fclose);
    if (!file || zip_stat(archive_.get(), name.c_str(), 0, &entry) != 0)
      throw Error(fmt::format("it lacks '{}'", name));
    require_size(entry.size);
    // Asking for more than there is makes the library reach the end, where it compares the checksum.
    std::string xml(entry.size + 1, '\0');
    pugi::xml_document document;
    if (std::cmp_not_equal(zip_fread(file.get(), xml.data(), xml.size()), entry.size) ||
        !document.load_buffer(xml.data(), entry.size, pugi::parse_default | pugi::parse_ws_pcdata_single))
      throw Error(fmt::format("'{}' in it is damaged", name));
    return document;
  }

  void read_strings(const pugi::xml_document& document) {
    for (const xml_node item : children(document.document_element(), "si")) strings_.push_back(text_of(item));
  }

  /// A date is stored as a count of days, and only its style tells it from a measurement.
  void read_styles(const pugi::xml_document& document) {
    std::set<unsigned> date_formats{14, 15, 16, 17, 22};
    for (const xml_node format : children(child(document.document_element(), "numFmts"), "numFmt")) {
      if (boost::icontains(format.attribute("formatCode").value(), "yy", std::locale::classic()))
        date_formats.insert(format.attribute("numFmtId").as_uint());
    }
    for (const xml_node style : children(child(document.document_element(), "cellXfs"), "xf"))
      is_date_.push_back(date_formats.contains(style.attribute("numFmtId").as_uint()));
  }

  /// As a cell of CSV.
  [[nodiscard]] std::string value_of(xml_node cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = child(cell, "v").text();
    if (value.empty() && !child(cell, "f").empty()) return type == "str" ? "" : "#NOT-CALCULATED";
    if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
    if (type == "n") {
      const std::size_t style = cell.attribute("s").as_uint();
      if (!value.empty() && style < is_date_.size() && is_date_[style]) return date_of(parse_number(value.get()));
    }
    if (type == "s" && value.as_uint() >= strings_.size()) throw Error("a cell refers to text that it lacks");
    std::string text =
        type == "s" ? strings_[value.as_uint()] : (type == "inlineStr" ? text_of(child(cell, "is")) : value.get());
    std::ranges::replace_if(text, boost::is_any_of("\r\n"), ' ');
    return text.find_first_of(",\"") == std::string::npos ? text
                                                          : '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
  }

  static std::string date_of(double days) {
    constexpr double days_to_1970 = 25'569;
    if (!(std::abs(days) < 3e6)) return "#DATE";
    return fmt::format("{:%F %T}", fmt::gmtime(std::llround((days - days_to_1970) * 86'400)));
  }

  std::string bytes_;
  bool has_decimal_commas_;  // in numbers that are stored as text
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
  std::vector<std::string> strings_;
  std::vector<bool> is_date_;  // by style
};

Source choose_sheet(const Workbook& workbook, const std::filesystem::path& path, const std::string& name) {
  std::vector<std::string> known;
  std::map<std::string, std::string> found;
  for (const Workbook::Sheet& sheet : workbook.sheets) {
    known.push_back(sheet.name);
    if (name.empty() ? sheet.is_hidden : sheet.name != name) continue;
    if (std::string csv = workbook.as_csv(sheet); !csv.empty()) found[sheet.name] = std::move(csv);
  }
  // A cover or a page of notes has no rows of numbers.
  const auto is_prose = [](const auto& entry) {
    Scanner scanner(entry.second, ',');
    int numeric_rows = 0;
    for (Line line; numeric_rows < 2 && scanner.next(line);)
      numeric_rows += std::ranges::any_of(line.cells, is_number) ? 1 : 0;
    return numeric_rows < 2;
  };
  if (!std::ranges::all_of(found, is_prose)) std::erase_if(found, is_prose);
  if (found.size() == 1)
    return {fmt::format("{}[{}]", path.string(), found.begin()->first), std::move(found.begin()->second)};
  const std::string trouble = found.empty() ? "it has no data" + (name.empty() ? "" : " in a sheet '" + name + "'")
                                            : "several sheets hold data";
  throw Error(fmt::format("{}; name one of {} with --sheet", trouble, fmt::join(known, ", ")));
}

}  // namespace

Source sheet_as_csv(std::string bytes, const std::filesystem::path& path, const TableFormat& format) {
  try {
    return choose_sheet(Workbook(std::move(bytes), format.decimal == ','), path, format.sheet);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read '{}': {}", path.string(), error.message()));
  }
}

}  // namespace weft
