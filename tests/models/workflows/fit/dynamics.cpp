#include <cmath>
#include <numbers>

#include "support.hpp"
#include "weft/models/core/start_state.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// A tank that drains by Torricelli's law into a second, with two inflows, in records that start at different levels.
Table tanks(std::size_t records, std::size_t steps, std::uint64_t seed) {
  Random random(seed);
  std::map<std::string, Numbers> columns;
  for (std::size_t record = 0; record < records; ++record) {
    double upper = random.uniform(1, 4);
    double lower = random.uniform(1, 4);
    double pump = 0;
    double tap = 0;
    for (std::size_t step = 0; step < steps; ++step) {
      if (step % 11 == 0) pump = random.uniform(0.1, 0.5);
      if (step % 7 == 0) tap = random.uniform(0, 0.2);
      lower += 0.2 * std::sqrt(upper) + tap - 0.25 * std::sqrt(lower);
      upper += pump - 0.2 * std::sqrt(upper);
      columns["run"].push_back(static_cast<double>(record));
      columns["seconds"].push_back(static_cast<double>(step));
      columns["pump"].push_back(pump);
      columns["tap"].push_back(tap);
      columns["upper"].push_back(upper + random.uniform(-0.01, 0.01));
      columns["lower"].push_back(lower + random.uniform(-0.01, 0.01));
    }
  }
  Table table;
  for (const auto& [name, numbers] : columns) table.add({name, numbers});
  return table;
}

}  // namespace

TEST_CASE("the start of each record is fitted to its warm-up, and no later target is read") {
  const Folder folder;
  const Table table = read_table(folder.write("d.csv", "run,y\na,32\nb,-8\na,16\nb,-4\na,junk\nb,\na,1000\n"));
  Learner learner(Table({{"run", Numbers{0}}, {"y", Numbers{0}}}),
                  {.graph = float64, .scale = Scale::none(), .sequence = "run"});
  Graph g = learner.graph();
  const Value y = g.declare("y");
  const Value before = prev(y, 1, exp(g.parameter("start", 1, 1.0)) - 20);
  g.define(y, g.parameter("decay", 1, 0.5) * before);
  learner.column("y");
  learner.predicts("y", y);
  const Model model = learner.result();

  REQUIRE(start_weights(model.outputs()).size() == 1);
  CHECK(start_weights(model.outputs())[0].name() == "start");
  for (const ExecutorOptions& executor : both_executors) {
    CHECK(difference(predict(model, table, {2, executor}).column("y").numbers(), {32, -8, 16, -4, 8, -2, 4}) < 1e-9);
  }
  CHECK(predict(model, table).column("y").number(0) == near((std::numbers::e - 20) / 2, 1e-12));
}

TEST_CASE("the error one step ahead takes off the error of the step before") {
  const Table table({{"u", Numbers{0, 0, 0}}, {"y", Numbers{3, 3, 7}}});
  Learner learner(table, {.scale = Scale::none(), .sequence = true});
  learner.column("y");
  learner.predicts("y", prev(learner.column("u")));
  CHECK(score(learner.result(), table)[0].mse_one_step == 25.0 / 3);
}

TEST_CASE("fit identifies a system of several inputs, outputs and records") {
  const Fitted fitted = fit(tanks(4, 200, 1), {.targets = {"upper", "lower"}, .sequence = true, .group = "run"});
  CHECK_CONTAINS(fitted.notes.at(0), "'seconds' tells the time");
  CHECK_CONTAINS(fitted.model.recipe, "sequence = \"run\"");

  const Table fresh = tanks(3, 120, 2);
  const Scores warmed = score(fitted.model, fresh, {.warmup = 10})[0];
  for (const ColumnScore& column : warmed.columns) CHECK(column.r2 > 0.99);
  CHECK(warmed.mse < score(fitted.model, fresh)[0].mse.value_or(0) / 10);
  CHECK(fitted.held_out.columns[0].r2 > 0.9);
}

TEST_CASE("fit never closes up a gap in a sequence") {
  Table table = tanks(1, 100, 1);
  Numbers gapped = table.column("lower").numbers();
  gapped[40] = std::nan("");
  table.add({"level", gapped});
  CHECK_ERROR(fit(table, {.targets = {"level"}, .inputs = {"pump"}, .sequence = true}), "in row 41");
}

}  // namespace weft::test
