#include <cmath>
#include <locale>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

Numbers scaled(const Numbers& column, const Scale& scale = {}) {
  Learner learner(Table({{"x", column}}), {.graph = float64, .scale = scale});
  return evaluate(learner.column("x"), {{{"x", column}}}, interpreted);
}

}  // namespace

TEST_CASE("a table gives the same numbers however it was saved") {
  for (const char* bytes : {
           "a,b\n1.5,-2\n3,4e2\n",
           "\xEF\xBB\xBF\"a\",\"b\"\r\n1.5,-2\r\n3,4e2",
           "a,b\r1.5,-2\r3,400\r",
           "a;b\n1,5;-2\n3;400\n",
           "a\tb\n1.5\t-2\n+3\t400\n",
           "  a     b\n1.5    -2\n  3   400\n",
           " A , B \n 1.5 , -2 \n\n3,400\n,\n",
           "a,b,,\n\"1,5\",-2,,\n3,400,,\n",
           "Results of June,,\n\na,b,note\n1.5,-2,\"one, \"\"two\"\"\nthree\"\n3,400,5\" pipe\n",
           "# a b\n1.5 -2\n3 400\n",
           "# a,b\n1.5,-2\n3,400\n",
           ",a,b\n0,1.5,-2\n1,3,400\n",
       }) {
    INFO(std::string(bytes));
    const Table table = table_of(bytes);
    CHECK(table.column("a").numbers() == Numbers{1.5, 3});
    CHECK(table.column("b").numbers() == Numbers{-2, 400});
  }
  CHECK(table_of("1,2\n3,4\n").column("2").numbers() == Numbers{2, 4});
  CHECK(table_of("flow rate\n1\n2\n").column("flow rate").numbers() == Numbers{1, 2});
}

TEST_CASE("a bad cell is an error with its file, line and column") {
  CHECK_ERROR(table_of("a,b\n1,2\n3,1.5x\n5,6\n").column("b").numbers(), "data.csv:3:3: error: '1.5x' in column 'b'");
  CHECK_ERROR(table_of("a,b\n1,2\ninf,4\n").column("a").numbers(), "data.csv:3:1: error: 'inf'");
  CHECK_ERROR(table_of("a,b\n1,2\n3,\n5,6\n").column("b").numbers(),
              "data.csv:3:3: error: a value of column 'b' is missing");
  CHECK_ERROR(table_of("a,b\n1,2\n3\n5,6\n"), "data.csv:3:1: error: this row has 1 cells");
  CHECK_ERROR(table_of("a,b\n1,2\n3,4,5\n5,6\n"), "data.csv:3:5: error: this row has 3 cells");
  CHECK_ERROR(table_of("a,b\n\"1,200\",2\n\"3,400\",4\n").column("a").numbers(), "separators of thousands");
  CHECK_ERROR(table_of("a;b\n1.000;2,5\n2.500;4\n").column("a").numbers(), "separators of thousands");
  CHECK_ERROR(table_of("1\n2,4\n3,6\n"), "this row has 1 cells");
  CHECK_ERROR(table_of("a,b\n1,2,3\n4,5,6\n").column("a"), "which has no header of 3 cells");
  CHECK_ERROR(table_of("a,b\n"), "has no rows");
  CHECK_ERROR(table_of("a,a\n1,2\n").column("a"), "2 columns named 'a'");
  CHECK_ERROR(Learner(table_of("a,b\n1,2\nabc,4\n5,6\n")).column("a"), "data.csv:3:1: error: 'abc'");
}

TEST_CASE("numbers with units or gaps never become categories") {
  for (const char* cells : {"5%,0\n6.5%,0", "1 mm,0\n2 mm,0", "$5,0\n$6,0", "n.d.,0\nn.d.,0\n3.5,0"}) {
    CHECK_ERROR(Learner(table_of(std::string("a,b\n") + cells)).column("a"), "is not a finite number");
  }
  CHECK(Learner(table_of("a,b\n316L,0\n304,0\n7075-T6,0")).column("a").width() == 3);
  CHECK(Learner(table_of("a,b\n1,0\n2,0\n1,0")).columns("a", {"a"}, Scale::categories()).width() == 2);
}

TEST_CASE("wildcards expand in the order of the file, and a wrong name gets the nearest") {
  const Table table = table_of("x2,time,x1\n1,2,3\n");
  CHECK(table.expand({"time", "x*"}) == std::vector<std::string>{"time", "x2", "x1"});
  CHECK_ERROR(table.expand({"tme"}), "did you mean 'time'?");
}

TEST_CASE("written text stays text, and numbers keep every digit") {
  const Table table({{"=1+1", std::vector<std::string>{"@cmd", "a,\"b\""}}, {"x", Numbers{0.1 + 0.2, -1e-300}}});
  CHECK(to_csv(table) == "'=1+1,x\n'@cmd,0.30000000000000004\n\"a,\"\"b\"\"\",-1e-300\n");
}

TEST_CASE("the host program's locale changes nothing") {
  struct DecimalComma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  const Folder folder;
  const auto run = [&] {
    const Model model = ModelFile(example("hybrid/grain_4-7-4-2.toml")).learner().result();
    return draw(model) + to_csv(predict(model, read_table(example("rolling/grain_size.csv"))));
  };
  const std::string plain = run();
  const std::locale before = std::locale::global(std::locale(std::locale(), new DecimalComma));
  const std::string localised = run();
  std::locale::global(before);
  CHECK(localised == plain);
}

TEST_CASE("scaling copes with constant, tiny and offset columns") {
  CHECK(scaled(Numbers(1000, 0.1)) == Numbers(1000, 0));
  CHECK(scaled({7, 7}, Scale::range(0.1, 0.9)) == Numbers{0.1, 0.1});
  CHECK(difference(scaled({2, 4, 3}, Scale::range(0.1, 0.9)), {0.1, 0.9, 0.5}) < 1e-15);
  const Numbers expected{-std::sqrt(1.5), 0, std::sqrt(1.5)};
  CHECK(difference(scaled({1, 2, 3}), expected) < 1e-15);
  CHECK(difference(scaled({1e-12, 2e-12, 3e-12}), expected) < 1e-15);
  CHECK(difference(scaled({1e9 + 1, 1e9 + 2, 1e9 + 3}), expected) < 1e-15);
}

TEST_CASE("a float32 model keeps the digits of a timestamp") {
  const Numbers times{1.8e9 + 1, 1.8e9 + 2, 1.8e9 + 3};
  const Table table({{"in", times}, {"out", times}});
  Learner learner(table);
  learner.column("out");
  learner.predicts("out", learner.column("in"));
  CHECK(difference(predict(learner.result(), table).column("out").numbers(), times) < 1e-15);
}

TEST_CASE("validation rows take no part in the scaling") {
  const auto origin = [](double last) {
    Learner learner(Table({{"x", Numbers{1, 2, 3, last}}}), {.sequence = true, .validation = 0.25});
    learner.column("x");
    return learner.model().group("x").features[0].origin;
  };
  CHECK(origin(4) == 2);
  CHECK(origin(4000) == 2);
}

TEST_CASE("a record is held out whole, and its rows need not be neighbours") {
  const Table table = table_of("run,x\na,1\nb,2\na,3\nb,4\nb,5\nc,6\n");
  const Rows rows = Rows::all(table, "run");
  CHECK(rows.rows == std::vector<std::size_t>{0, 2, 1, 3, 4, 5});
  CHECK(rows.records == std::vector<std::size_t>{2, 3, 1});
  const auto [kept, held] = rows.split(0.3, 1);
  CHECK(kept.records.size() == 2);
  REQUIRE(held.records.size() == 1);
  for (const std::size_t row : held.rows)
    CHECK(table.column("run").label(row) == table.column("run").label(held.rows[0]));
}

}  // namespace weft::test
