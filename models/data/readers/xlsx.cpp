#include "weft/models/data/readers/xlsx.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include <boost/algorithm/string.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <pugixml.hpp>
#include <zip.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/models/data/cells.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/readers/number_format.hpp"
#include "weft/models/data/readers/scanner.hpp"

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

/// A character that XML cannot hold is written as _x000D_. A cell of CSV gets a space for a control character.
std::string unescaped(std::string text) {
  constexpr std::size_t length = 7;
  for (std::size_t at = 0; (at = text.find("_x", at)) != std::string::npos && at + length <= text.size(); ++at) {
    std::uint16_t code = 0;
    const char* last = &text[at + length - 1];
    if (*last == '_' && std::from_chars(&text[at + 2], last, code, 16).ptr == last)
      text.replace(at, length, boost::locale::conv::utf_to_utf<char>(std::u16string(1, code)));
  }
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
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

std::size_t row_of(std::string_view reference) {
  reference.remove_prefix(std::min(reference.find_first_of("0123456789"), reference.size()));
  std::uint32_t row = 0;
  std::from_chars(reference.begin(), reference.end(), row);
  return row;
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

void require_size(std::size_t bytes) {
  if (bytes > limits::sheet_bytes)
    throw Error(fmt::format("it unpacks to more than {} GiB", limits::sheet_bytes >> 30));
}

/// The cells of a sheet that hold anything, as cells of CSV.
class Grid {
 public:
  struct Cell {
    std::string text;
    bool is_number;
  };

  void put(std::size_t row, std::size_t column, Cell cell) {
    if (cell.text.empty()) return;
    columns_.insert(column);
    require_size((bytes_ += cell.text.size()) + row * (*columns_.rbegin() - *columns_.begin() + 1));
    rows_[row][column] = std::move(cell);
  }

  /// Gives the value of a merged range, such as "A2:A11", to each of its cells within the table. A title, which has its
  /// row to itself, stays one cell.
  void spread(std::string_view range) {
    const std::string_view last = range.substr(range.find(':') + 1);
    const std::size_t left = column_of(range.substr(0, range.find(':')));
    const auto top = rows_.find(row_of(range));
    if (top == rows_.end() || !top->second.contains(left) || (top->second.size() == 1 && column_of(last) > left))
      return;
    const Cell cell = top->second[left];
    const std::size_t right = std::min(column_of(last), *columns_.rbegin());
    for (auto row = top; row != rows_.end() && row->first <= row_of(last); ++row) {
      for (std::size_t column = left; column <= right; ++column) {
        if (columns_.contains(column)) put(row->first, column, cell);
      }
    }
  }

  /// `has_decimal_commas` is said of numbers that are stored as text.
  [[nodiscard]] std::string as_csv(bool has_decimal_commas) && {
    const auto has_decimal_comma = [](const Cell& cell) {
      return cell.text.starts_with('"') && !std::isnan(parse_number(cell.text.substr(1, cell.text.size() - 2), ','));
    };
    const bool mixes_marks = has_decimal_commas || std::ranges::any_of(rows_, [&](const auto& row) {
                               return std::ranges::any_of(row.second | std::views::values, has_decimal_comma);
                             });
    std::string csv;
    for (std::size_t row = 1; !rows_.empty(); ++row) {
      const auto cells = rows_.extract(row);
      std::size_t column = *columns_.begin();
      for (const auto& [at, cell] : cells ? cells.mapped() : Row())
        csv.append(at - std::exchange(column, at), ',') +=
            cell.is_number && mixes_marks ? without_point(cell.text) : cell.text;
      csv.append(*columns_.rbegin() - column, ',') += '\n';
    }
    return csv;
  }

 private:
  using Row = std::map<std::size_t, Cell>;

  std::map<std::size_t, Row> rows_;
  std::set<std::size_t> columns_;
  std::size_t bytes_ = 0;
};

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

    if (zip_name_locate(archive_.get(), "xl/workbook.xml", 0) < 0)
      throw Error(
          "it is a zip archive, such as an .ods or .npz file, but no .xlsx workbook; save it as one, or as CSV");

    std::map<std::string, std::string> targets;
    const pugi::xml_document relations = part("_rels/workbook.xml.rels");
    for (const xml_node relation : relations.document_element()) {
      const std::string& target = targets[relation.attribute("Id").value()] = relation.attribute("Target").value();
      const std::string_view type = relation.attribute("Type").value();
      if (type.ends_with("/sharedStrings")) read_strings(part(target));
      if (type.ends_with("/styles")) read_styles(part(target));
    }
    const pugi::xml_document book = part("workbook.xml");
    counts_from_1904_ = child(book.document_element(), "workbookPr").attribute("date1904").as_bool();
    awaits_calculation_ = child(book.document_element(), "calcPr").attribute("fullCalcOnLoad").as_bool();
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
    Grid grid;
    std::size_t row_number = 0;
    const pugi::xml_document document = part(sheet.target);
    for (const xml_node row : children(child(document.document_element(), "sheetData"), "row")) {
      row_number = std::max<std::size_t>(row_number + 1, row.attribute("r").as_uint());
      std::size_t column = 0;
      for (const xml_node cell : children(row, "c")) {
        column = std::max(column + 1, column_of(cell.attribute("r").value()));
        grid.put(row_number, column, cell_of(cell));
      }
    }
    for (const xml_node merged : children(child(document.document_element(), "mergeCells"), "mergeCell"))
      grid.spread(merged.attribute("ref").value());
    return std::move(grid).as_csv(has_decimal_commas_);
  }

 private:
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

  void read_styles(const pugi::xml_document& document) {
    std::map<unsigned, Shown> own_formats;
    for (const xml_node format : children(child(document.document_element(), "numFmts"), "numFmt"))
      own_formats[format.attribute("numFmtId").as_uint()] = shown_by(format.attribute("formatCode").value());
    for (const xml_node style : children(child(document.document_element(), "cellXfs"), "xf")) {
      const unsigned id = style.attribute("numFmtId").as_uint();
      styles_.push_back(own_formats.contains(id) ? own_formats[id] : shown_by(id));
    }
  }

  /// A program that writes formulas leaves their results empty, or puts 0 and asks for them to be calculated on
  /// loading.
  [[nodiscard]] bool lacks_result(xml_node cell, std::string_view type, std::string_view value) const {
    if (child(cell, "f").empty()) return false;
    return awaits_calculation_ ? value.empty() || value == "0" : value.empty() && type != "str";
  }

  [[nodiscard]] Grid::Cell cell_of(xml_node cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = child(cell, "v").text();
    if (lacks_result(cell, type, value.get())) return {std::string(not_calculated), false};
    if (type == "b") return {value.as_bool() ? "TRUE" : "FALSE", false};
    if (type == "d") return {boost::replace_first_copy(std::string(value.get()), "T", " "), false};
    const std::size_t style = cell.attribute("s").as_uint();
    if (type == "n" && !value.empty() && style < styles_.size() && styles_[style] != Shown::number)
      return {days_as_text(parse_number(value.get()), styles_[style], counts_from_1904_), false};

    if (type == "s" && value.as_uint() >= strings_.size()) throw Error("a cell refers to text that it lacks");
    const std::string text = unescaped(type == "s" ? strings_[value.as_uint()]
                                                   : (type == "inlineStr" ? text_of(child(cell, "is")) : value.get()));
    if (text.find_first_of(",\"") == std::string::npos) return {text, type == "n"};
    return {'"' + boost::replace_all_copy(text, "\"", "\"\"") + '"', false};
  }

  std::string bytes_;
  bool has_decimal_commas_;  // in numbers that are stored as text
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
  std::vector<std::string> strings_;
  std::vector<Shown> styles_;
  bool counts_from_1904_ = false;
  bool awaits_calculation_ = false;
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
  throw Error(fmt::format("{}; name one of {} with `sheet`", trouble, fmt::join(known, ", ")));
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
