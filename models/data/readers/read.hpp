#pragma once

#include <filesystem>

#include "weft/models/data/table.hpp"

namespace weft {

/// What a file cannot always show of itself. Whatever is left empty is worked out from its rows.
struct TableFormat {
  /// Sets one of `keys` from text, as a model file or the command line gives it.
  void set(const std::string& key, const std::string& value);
  static const std::vector<std::string>& keys();
  /// With the cells that are `markers` made missing, and the columns of `labels` made text.
  [[nodiscard]] Table applied_to(const Table& table) const;

  /// A space stands for any run of spaces and tabs.
  std::optional<char> delimiter;
  std::optional<char> decimal;
  std::optional<bool> header;
  /// Lines at the top that are no part of the table.
  std::size_t skip = 0;
  /// Further cells that mean "missing", such as -200.
  std::vector<std::string> markers;
  /// Of a workbook, where it must be named if several hold data. Of a MAT-file, the variables, where `*` is any text.
  std::string sheet;
  /// Empty rows within a sequence are layout, and not lost steps.
  bool close_gaps = false;
  /// Every row of the table is data, as in a list of cases to predict: none is passed over as empty or as a summary.
  /// A row with too few or too many cells is then a row of bad cells.
  bool keeps_rows = false;
  /// Of a text file, as iconv names it. Empty for UTF-8.
  std::string encoding;
  /// Columns that hold labels, even if these look like numbers. An item may list several, with commas.
  std::vector<std::string> labels;
};

/// Reads delimited text, which may be packed as .gz, an .xlsx workbook, a .mat file or a .wav recording. Without a
/// header the columns are named "1", "2" and so on.
Table read_table(const std::filesystem::path& path, const TableFormat& format = {});

}  // namespace weft
