#include "weft/models/data/readers/read.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

#include "weft/graph/ir/names.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/data/readers/mat.hpp"
#include "weft/models/data/readers/wav.hpp"
#include "weft/models/data/readers/xlsx.hpp"
#include "weft/models/io/decode.hpp"
#include "weft/models/io/files.hpp"
#include "weft_features.hpp"

namespace weft {

const std::vector<std::string>& TableFormat::keys() {
  static const std::vector<std::string> all{"delimiter", "decimal",    "header",   "skip",  "marker",
                                            "sheet",     "close_gaps", "encoding", "labels"};
  return all;
}

void TableFormat::set(const std::string& key, const std::string& value) {
  const auto require = [&](bool fits, const char* expected) {
    if (!fits) throw Error(fmt::format("'{}' must be {}, not '{}'", key, expected, value));
  };
  if (key == "delimiter") {
    require(value == "tab" || value == "space" || (value.size() == 1 && value != "\""), "one character, tab or space");
    delimiter = value == "tab" ? '\t' : (value == "space" ? ' ' : value[0]);
  } else if (key == "decimal") {
    require(value == "." || value == ",", "'.' or ','");
    decimal = value[0];
  } else if (key == "header" || key == "close_gaps") {
    require(value == "true" || value == "false", "true or false");
    (key == "header" ? header.emplace() : close_gaps) = value == "true";
  } else if (key == "skip") {
    const double lines = parse_number(value);
    require(lines >= 0 && lines < 1e9 && lines == std::floor(lines), "a number of lines");
    skip = static_cast<std::size_t>(lines);
  } else if (key == "marker") {
    markers.push_back(value);
  } else if (key == "sheet") {
    sheet = value;
  } else if (key == "encoding") {
    encoding = value;
  } else if (key == "labels") {
    labels.push_back(value);
  } else {
    throw Error(fmt::format("a table has no setting '{}'", key), {}, suggest(key, keys()));
  }
}

Table TableFormat::applied_to(const Table& table) const {
  Table result = table.with_missing(markers);
  for (const std::string& item : labels) {
    std::vector patterns{item};
    if (!table.has(item)) boost::split(patterns, item, [](char c) { return c == ','; });
    // The cases to predict need not have the target.
    if (keeps_rows) std::erase_if(patterns, [&](const std::string& name) { return !table.has(name); });
    for (const std::string& name : table.expand(patterns)) result.replace(result.column(name).as_labels());
  }
  return result;
}

Table read_table(const std::filesystem::path& path, const TableFormat& format) {
  const std::string extension = boost::to_lower_copy(path.extension().string(), std::locale::classic());
  const std::string quoted = "'" + path.string() + "'";
  if (extension == ".wav") {
    if constexpr (WEFT_WITH_SOUND) return format.applied_to(read_wav(path));
    throw missing_feature(quoted, "sound");
  }
  if (extension == ".mat") {
    if constexpr (WEFT_WITH_MAT) return format.applied_to(read_mat(path, format.sheet));
    throw missing_feature(quoted, "mat");
  }

  std::string bytes = extension == ".gz" ? read_gzip(path) : read_bytes(path);
  if (extension != ".xlsx" && !bytes.starts_with("PK\3\4"))
    return parse_table(decode({path.string(), std::move(bytes)}, format.encoding), format);

  TableFormat of_sheet = format;
  of_sheet.delimiter = ',';
  if constexpr (WEFT_WITH_WORKBOOKS) return parse_table(sheet_as_csv(std::move(bytes), path, format), of_sheet);
  throw missing_feature(quoted, "workbooks");
}

}  // namespace weft
