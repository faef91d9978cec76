// Reads the input as delimited text or, if it begins like one, as a workbook, and then uses every cell.

#include "weft/models/data/group.hpp"
#include "weft/models/data/readers/csv.hpp"
#include "weft/models/data/readers/xlsx.hpp"
#include "weft/models/data/rows.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) try {
  using namespace weft;
  const std::string text(bytes, size);
  const Table table =
      parse_table(text.starts_with("PK") ? sheet_as_csv(text, "fuzz.xlsx", {}) : Source{"fuzz.csv", text},
                  {.keeps_rows = size % 3 == 0})
          .with_missing({"-1"});
  std::ignore = to_csv(table);
  const Rows rows = Rows::all(table, size % 2 == 0);
  std::ignore = Group::fit("all", table, {"*"}, rows.rows, {.fills_missing = true}).read(table, rows.rows);
  return 0;
} catch (const weft::Error&) {
  return 0;
}
