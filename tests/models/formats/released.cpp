#include <algorithm>
#include <sstream>

#include "shell.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {

TEST_CASE("the files that a release saved predict as they did, to 1e-4 of each column's range") {
  const Shell shell;
  std::istringstream commands(read_bytes(test_case("released/commands.txt")));
  std::size_t count = 0;
  for (std::string arguments; std::getline(commands, arguments); ++count) {
    CAPTURE(arguments);
    const auto result = shell.run("cd '" + test_case("released").string() + "' && weft predict " + arguments);
    REQUIRE_MESSAGE(result.status == 0, result.err);
    const Table found = table_of(result.out);
    const Table expected =
        read_table(test_case("released/" + arguments.substr(0, arguments.find('.')) + ".expected.csv"));
    REQUIRE(found.rows() == expected.rows());
    for (const std::string& name : expected.names()) {
      const Table::Column& column = expected.column(name);
      const Numbers numbers = column.is_text() ? Numbers{0} : column.numbers();
      const double allowed = 1e-4 * (std::ranges::max(numbers) - std::ranges::min(numbers));
      for (std::size_t row = 0; row < expected.rows(); ++row) {
        if (column.is_text()) {
          CHECK(found.column(name).label(row) == column.label(row));
        } else {
          CHECK(std::abs(found.column(name).number(row) - numbers[row]) <= allowed);
        }
      }
    }
  }
  CHECK(count == 8);
}

TEST_CASE("a model goes to the bytes of its file and back") {
  const Model model = load(test_case("released/fit_table.weft"));
  const Folder folder;
  save(model, folder / "m.weft");
  const std::string bytes = encode_model(model);
  CHECK(bytes == read_bytes(folder / "m.weft"));
  const Table data = read_table(test_case("released/table.csv"));
  CHECK(to_csv(predict(decode_model(bytes), data)) == to_csv(predict(model, data)));
  CHECK_ERROR(decode_model(bytes.substr(0, 99)), "cannot load");
}

}  // namespace weft::test
