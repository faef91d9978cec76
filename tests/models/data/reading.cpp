#include <cmath>

#include "support.hpp"
#include "weft/models/examples/sound.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

const std::filesystem::path workbook = example("../../tests/models/data/readings.xlsx");

}  // namespace

TEST_CASE("whatever stands around a table, it gives the same numbers") {
  for (const char* bytes : {
           "sep=;\na;b\n1,5;-2\n3;400\n",
           "Exported by,lab 3\nSamples,2\n\na,b\n1.5,-2\n3,400\n",
           "Operator:,Smith\na,b\n1.5,-2\n3,400\n",
           "Inputs,,Outputs\na,c,b\n1.5,0,-2\n3,0,400\n",
           "a,b\nmm,kPa\n1.5,-2\n3,400\n",
           "name,a,b\n,[mm],[-]\nx,1.5,-2\ny,3,400\nTotal,4.5,398\n",
           "name,a,b\nx,1.5,-2\nSubtotal,1.5,-2\ny,3,400\nMean,2.25,199\nStd Dev,1,284\n",
           "a,b\n1.5,-2\n#2,7\n3,400\n",
           "```csv\na,b\n1.5,-2\n3,400\n```\n",
           "Model: y = b1 x\n  b1 = 1 2\nObserved Data\nObservations:  2\n\nData:  a   b\n  1.5  -2\n  3  400\n",
           "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 3 400\n",
           "flow rate   a     b\n7           1.5   -2\n8           3     400\n",
           "taken at           a     b\n2024-01-02 10:00   1.5   -2\n2024-01-02 10:05   3     400\n",
           "a|b\n1.5|\u22122\n# paused\n3|400\n",
       }) {
    INFO(std::string(bytes));
    const Table table = table_of(bytes);
    CHECK(table.column("a").numbers() == Numbers{1.5, 3});
    CHECK(table.column("b").numbers() == Numbers{-2, 400});
  }
}

TEST_CASE("a table without a header keeps its first row, even with a column of labels") {
  CHECK(table_of("5.1,setosa\n4.9,setosa\n6,virginica\n").column("1").numbers() == Numbers{5.1, 4.9, 6});
  CHECK(table_of("sample,400,410\nA1,0.1,0.2\nB2,0.3,0.4\n").column("410").numbers() == Numbers{0.2, 0.4});
  CHECK(table_of("400,410\n0.1,0.2\n", {.header = true}).column("410").numbers() == Numbers{0.2});
  CHECK(table_of("400,410,420\n0.1,0.2,0.3\n").column("410").numbers() == Numbers{0.2});
  CHECK(table_of("7,8\n1,2\n", {.skip = 1}).column("2").numbers() == Numbers{2});
}

TEST_CASE("a last row of sums is found in any language") {
  const std::string rows = "name,a,b\np,1,5\nq,2,6\nr,3,7\ns,4,8\n";
  CHECK(table_of(rows + "Summe,10,26\n").rows() == 4);
  CHECK(table_of(rows + "\n,10,26\n").rows() == 4);
  CHECK(table_of(rows + "max,10,27\n").rows() == 5);
}

TEST_CASE("a bad cell in the first row is an error, and not a header or a row of units") {
  CHECK_ERROR(table_of("a,b\nabout 1,2\n3,4\n5,6\n").column("a").numbers(), "data.csv:2:1: error: 'about 1'");
  CHECK_ERROR(table_of("n.d.,3,2\n1,4,1\n2,2,3\n").column("1").numbers(), "data.csv:1:1: error: 'n.d.'");
  CHECK(table_of("a,b\n<0.1,<0.1\n1,2\n3,4\n").rows() == 3);
  CHECK(table_of(",3,2\n1,4,1\n2,2,3\n").column("2").numbers() == Numbers{3, 4, 2});
  CHECK_ERROR(table_of("a\nabc\n3\n5\n").column("a").numbers(), "data.csv:2:1: error: 'abc'");
  CHECK_ERROR(Learner(table_of("a,b\n#DIV/0!,1\n#DIV/0!,2\n5,6\n")).column("a"), "'#DIV/0!' in column 'a'");
}

TEST_CASE("separators of thousands are read where they cannot be decimal, and else an option settles it") {
  CHECK(table_of("a;b\n1.234,5;1\n2 000;2\n").column("a").numbers() == Numbers{1234.5, 2000});
  CHECK(table_of("a,b\n\"1,234.5\",1\n\"2,000\",2\n").column("a").numbers() == Numbers{1234.5, 2000});
  const std::string doubtful = "a\tb\n1,200\t2\n3,400\t4\n";
  CHECK_ERROR(table_of(doubtful).column("a").numbers(), "with --decimal");
  CHECK(table_of(doubtful, {.decimal = '.'}).column("a").numbers() == Numbers{1200, 3400});
  CHECK(table_of(doubtful, {.decimal = ','}).column("a").numbers() == Numbers{1.2, 3.4});
  CHECK(table_of("x\n1,5\n2,5\n", {.decimal = ','}).column("x").numbers() == Numbers{1.5, 2.5});
  CHECK_ERROR(table_of("a;b\n2.000;1\n").column("a").numbers(), "with --decimal");
  CHECK_ERROR(table_of("a;b\n1,5;1\n2,5;1\n3.5;1\n").column("a").numbers(), "mixes decimal points and commas");
}

TEST_CASE("a named marker is a missing value, and stays one for the trained model") {
  const std::string bytes = "x;y\n1;1\n-200,0;2\n3;3\nbad;4\n";
  Learner learner(table_of(bytes, {.markers = {"-200", "bad"}}), {.fills_missing = true});
  learner.columns("y", {"y"}, Scale::none());
  learner.predicts("y", learner.columns("x", {"x"}, Scale::none()));
  const Folder folder;
  save(learner.result(), folder / "m.weft");
  CHECK(predict(load(folder / "m.weft"), table_of(bytes)).column("y").numbers() == Numbers{1, 3, 3, 3});
}

TEST_CASE("an empty row within a sequence is a lost step, unless it parts records or the user says otherwise") {
  CHECK_ERROR(Rows::all(table_of("u,y\n1,2\n,\n3,4\n"), true),
              "data.csv:4:1: error: an empty row comes before this step");
  CHECK_ERROR(Rows::all(table_of("y\n1\n\n3\n"), true), "an empty row");
  CHECK(Rows::all(table_of("u,y\n1,2\n,\n3,4\n", {.close_gaps = true}), true).rows.size() == 2);
  CHECK(Rows::all(table_of("run,y\n1,2\n,\n2,4\n2.0,5\n"), "run").records == std::vector<std::size_t>{1, 2});
  const Table spaced = table_of("u,y\n1,2\n\n3,4\n");
  CHECK_CONTAINS(spaced.remarks().notes.at(0), "an empty row");
}

TEST_CASE("dates are never read as numbers or made categories by fit") {
  for (const char* date :
       {"2024-01-31", "31/01/2024", "31.01.2024", "18.00.00", "9:30", "31 Jan 2024", "2024-01-31T10:00:00Z"})
    CHECK(table_of(std::string("a,b\n") + date + ",1\n").column("a").is_dated());
  CHECK_FALSE(table_of("a,b\n7075-T6,1\n").column("a").is_dated());
}

TEST_CASE("a workbook gives its values, and asks which sheet if several hold data" *
          doctest::skip(!WEFT_WITH_WORKBOOKS)) {
  CHECK_ERROR(read_table(workbook), "name one of About, June, July with --sheet");
  const Table table = read_table(workbook, {.sheet = "June"});
  CHECK(table.names() == std::vector<std::string>{"day", "depth, \"true\"", "flow", "site"});
  CHECK(table.column("depth, \"true\"").numbers() == Numbers{0.1, 1.234, 3});
  CHECK(read_table(workbook, {.decimal = ',', .sheet = "June"}).column("depth, \"true\"").number(1) == 1.234);
  CHECK(table.column("flow").is_missing(1));
  CHECK(table.column("site").label(2) == "Zürich & co");
  CHECK(table.column("day").label(0) == "2024-06-01");
  CHECK_ERROR(read_table(workbook, {.sheet = "July"}).column("flow").numbers(), "readings.xlsx[July]:3:");
  CHECK_ERROR(read_table(Folder().write("cut.xlsx", read_bytes(workbook).substr(0, 2000))), "cut short");
}

TEST_CASE("a WAV file is a column for each channel" * doctest::skip(!WEFT_WITH_SOUND)) {
  const Folder folder;
  write_wav(folder / "a.wav", Numbers{0, 0.5, -1});
  CHECK(difference(read_table(folder / "a.wav").column("1").numbers(), {0, 0.5, -1}) < 1e-4);
  CHECK_ERROR(read_table(folder.write("b.wav", "RIFF")), "cannot read");
}

TEST_CASE("rows of statistics below a table are left out, but cases that are called min and max are not") {
  CHECK(table_of("name,x\na,1\nb,4\nc,2\nMin,1\nMax,4\nStd dev,1.5\n").rows() == 3);
  CHECK(table_of("name,x\na,1\nb,4\nc,2\nmin,0\nmax,9\n").rows() == 5);
}

}  // namespace weft::test
