// One row out for each row in.

#include <cmath>

#include "shell.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// y = a + 10 for steel, with no training. In a sequence, it adds the a before.
Model sum_model(const Sequence& sequence = {}) {
  const Table table(
      {{"a", Numbers{1, 2}}, {"alloy", std::vector<std::string>{"brass", "steel"}}, {"y", Numbers{1, 12}}});
  Learner learner(table, {.graph = float64, .scale = Scale::none(), .sequence = sequence});
  const Value a = learner.column("a");
  const Value y = a + 10 * slice(learner.column("alloy"), 1, 2);
  learner.column("y");
  learner.predicts("y", sequence.declared ? y + 100 * prev(a) : y);
  return learner.result();
}

}  // namespace

TEST_CASE("predict prints a row for each row, with empty cells where it cannot predict") {
  const Shell shell;
  save(sum_model(), shell.folder / "m.weft");
  shell.folder.write("d.csv", "id,a,alloy,y\n007,1,Steel,5\n008,x,brass,6\n,,,\n010,2,tin,7\n011,2,brass,8\n");
  const auto result = shell.weft("predict m.weft d.csv --keep id,y");
  CHECK(result.status == 0);
  CHECK(result.out == "id,y_measured,y\n007,5,11\n008,6,\n,,\n010,7,\n011,8,2\n");
  CHECK_CONTAINS(result.err, "rows 2, 3, 4 cannot be predicted");
  CHECK_CONTAINS(result.err, "never seen 'tin'");

  shell.folder.write("none.csv", "a,alloy\n1,tin\n");
  CHECK(shell.weft("predict m.weft none.csv").status == 2);
}

TEST_CASE("cases that are named like comments or summaries are predicted") {
  const Shell shell;
  Learner learner(read_table(test_case("rows/twin.csv")), {.graph = float64, .scale = Scale::none()});
  learner.column("y");
  learner.predicts("y", sum(learner.columns("x", {"a", "b"})));
  save(learner.result(), shell.folder / "m.weft");
  CHECK(shell.weft("predict m.weft --keep case " + test_case("rows/to_predict.csv").string()).out ==
        "case,y\nmin,2\n,\n\"# 2\",2.4\nmean,3\nmax,4\n");
}

TEST_CASE("in a sequence the row before stands in for a bad one, in predict and in a Predictor alike") {
  const Model model = sum_model(true);
  const Numbers a{1, std::nan(""), 2};
  const Table predicted = predict(model, Table({{"a", a}, {"alloy", std::vector<std::string>(3, "brass")}}));
  CHECK(predicted.column("y").number(0) == 1);
  CHECK(predicted.column("y").is_missing(1));
  CHECK(predicted.column("y").number(2) == 102);

  Predictor predictor(model);
  Numbers results(3);
  for (std::size_t row = 0; row < a.size(); ++row) predictor.step(Numbers{a[row], 1, 0}, {&results[row], 1});
  CHECK(difference(results, {1, std::nan(""), 102}) == 0);
}

TEST_CASE("a record begins at its first whole row, in predict and in a Predictor alike") {
  Learner learner(Table({{"a", Numbers{1, 2}}, {"y", Numbers{1, 2}}}),
                  {.graph = float64, .scale = Scale::none(), .sequence = true});
  const Value a = learner.column("a");
  learner.column("y");
  learner.predicts("y", prev(a + 1, 2, 50) + 100 * prev(a + 1) + 1000 * prev(learner.graph().step() + 1));
  const Numbers cells{std::nan(""), std::nan(""), 1, 2, 3};
  const Numbers expected{std::nan(""), std::nan(""), 50, 1250, 2302};
  const Table predicted = predict(learner.result(), Table({{"a", cells}}));
  for (std::size_t row = 2; row < cells.size(); ++row) CHECK(predicted.column("y").number(row) == expected[row]);

  Predictor predictor(learner.result());
  Numbers results(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) predictor.step({&cells[row], 1}, {&results[row], 1});
  CHECK(difference(results, expected) == 0);
}

TEST_CASE("a marker of 0 spares the elements of labels") {
  Model model = sum_model();
  model.markers = {"0"};
  Predictor predictor(model);
  Numbers result(1);
  predictor.step(Numbers{2, 0, 1}, result);
  CHECK(result[0] == 12);
  predictor.step(Numbers{0, 0, 1}, result);
  CHECK(std::isnan(result[0]));
}

TEST_CASE("exports treat markers and NaN as predict does") {
  const Shell shell;
  REQUIRE(shell.weft("fit --target y --marker -200 -o m.weft " + test_case("rows/marker.csv").string()).status == 0);
  shell.folder.write("d.csv", "a,b\n-200,1.5\n");
  const double expected = shell.weft("predict m.weft d.csv --json").json()["columns"]["y"][0];

  REQUIRE(shell.weft("export m.weft -o m.c").status == 0);
  shell.folder.write("main.c", R"(#include <math.h>
#include <stdio.h>
#include "m.h"
int main(void) {
  const double rows[2][2] = {{-200, 1.5}, {NAN, 1.5}};
  double y[2];
  for (int n = 0; n < 2; ++n) m_predict(rows[n], y + n);
  printf("[%.9g, %.9g]", y[0], y[1]);
  return 0;
})");
  CHECK(difference(shell.run("cc main.c m.c -lm && ./a.out").json(), {expected, expected}) < 1e-5);
  CHECK_CONTAINS(shell.run("gcc -fsyntax-only -funsafe-math-optimizations m.c").err, "relies on IEEE");
  CHECK_CONTAINS(shell.run("gcc -fsyntax-only -ffinite-math-only m.c").err, "relies on IEEE");
}

TEST_CASE("export does not replace a header that it did not write") {
  const Shell shell;
  save(sum_model(), shell.folder / "m.weft");
  shell.folder.write("mine.h", "int mine;");
  CHECK_CONTAINS(shell.weft("export m.weft -o mine.c").err, "'mine.h' would be replaced");
  CHECK(shell.read("mine.h") == "int mine;");
  CHECK(shell.run("weft export m.weft -o m.c && weft export m.weft -o m.c").status == 0);
}

TEST_CASE("kept cells are copied as they were written, and a row that is too short keeps its name") {
  const Shell shell;
  save(sum_model(), shell.folder / "m.weft");
  shell.folder.write("d.csv", "name,id,a,alloy\nA,1.10,1,brass\nB,100000,2,brass\nC,3\nD,4.0,1,brass\n");
  CHECK(shell.weft("predict m.weft d.csv --keep name,id").out == "name,id,y\nA,1.10,1\nB,100000,2\nC,,\nD,4.0,1\n");
}

TEST_CASE("no command replaces a file that the user wrote, or one of another kind") {
  const Shell shell;
  save(sum_model(), shell.folder / "m.weft");
  const std::string fit = "fit " + test_case("rows/twin.csv").string() + " --target y ";
  for (const auto& [command, name] : {std::pair<std::string, std::string>("export m.weft -o ", "main.c"),
                                      {"report m.weft -o ", "other.weft"},
                                      {fit + "-o ", "table.csv"},
                                      {fit + "-o new.weft --model-file ", "mine.toml"}}) {
    shell.folder.write(name, "mine");
    CHECK_CONTAINS(shell.weft(command + name).err, "would be replaced");
    CHECK(shell.read(name) == "mine");
  }
}

}  // namespace weft::test
