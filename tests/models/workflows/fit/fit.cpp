#include <algorithm>
#include <cmath>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using Labels = std::vector<std::string>;

/// A smooth function of a plain input, a skewed one and a label, with noise of deviation 0.029.
Table process(std::size_t rows, std::uint64_t seed, bool with_gaps = false) {
  Random random(seed);
  const Numbers angle = random_numbers(random, rows, -3, 3);
  Numbers age = random_numbers(random, rows, 0, 6);
  Labels alloy;
  Labels serial;
  Numbers strength;
  for (std::size_t row = 0; row < rows; ++row) {
    alloy.emplace_back(random.below(2) == 0 ? "brass" : "steel");
    serial.push_back("part " + std::to_string(row));
    strength.push_back(std::sin(2 * angle[row]) + age[row] / 3 + (alloy[row] == "steel" ? 1 : 0) +
                       random.uniform(-0.05, 0.05));
    age[row] = std::exp(age[row]);
  }
  if (with_gaps) age[0] = age[1] = strength[2] = std::nan("");
  return Table({{"serial", serial},
                {"angle", angle},
                {"age", age},
                {"alloy", alloy},
                {"line", Numbers(rows, 7)},
                {"strength", strength}});
}

bool has_note(const Fitted& fitted, const std::string& part) {
  return std::ranges::any_of(fitted.notes,
                             [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

}  // namespace

TEST_CASE("fit comes near the noise, says how near, and its model file trains the same model") {
  const Folder folder;
  const Table table = read_table(folder.write("data.csv", to_csv(process(300, 1))));
  const Fitted fitted = fit(table, {.targets = {"strength"}});
  CHECK(has_note(fitted, "'serial' has too many different labels"));
  CHECK(has_note(fitted, "'line' is constant"));
  CHECK_CONTAINS(fitted.model.recipe, "skewed = [\"age\"]");
  CHECK_FALSE(fitted.linear_is_as_good);
  CHECK(fitted.linear.columns[0].rmse == near(0.7, 0.1));

  save(fitted.model, folder / "m.weft");
  const Model model = load(folder / "m.weft");
  const Table fresh = process(2000, 2);
  const double error = score(model, fresh)[0].columns[0].rmse;
  CHECK(error < 0.04);
  CHECK(fitted.held_out.columns[0].rmse == near(error, 0.2));

  const Table bounds = predict(model, fresh, {.interval = 0.8});
  double covered = 0;
  for (std::size_t row = 0; row < fresh.rows(); ++row) {
    const double truth = fresh.column("strength").number(row);
    covered += bounds.column("strength_low").number(row) <= truth && truth <= bounds.column("strength_high").number(row)
                   ? 1
                   : 0;
  }
  CHECK(covered / 2000 == near(0.8, 0.08));
  CHECK_ERROR(predict(model, fresh, {.interval = 0.999}), "up to 0.9967");

  const Model again = ModelFile(folder.write("m.toml", fitted.model.recipe)).train();
  CHECK(to_csv(predict(again, fresh)) == to_csv(predict(model, fresh)));
}

TEST_CASE("fit counts missing cells, and predict says which rows it cannot take at face value") {
  const Table table = process(20, 3, true);
  const Fitted fitted = fit(table, {.targets = {"strength"}, .inputs = {"a*"}});
  CHECK(has_note(fitted, "1 row lacks a value"));
  CHECK(has_note(fitted, "'age' lacks 2 values"));
  CHECK(predict(fitted.model, table).column("strength").numbers().size() == 20);
  CHECK(score(fitted.model, table)[0].rows == 19);

  const Table asked(
      {{"angle", Numbers{0, 9, 0}}, {"age", Numbers{20, 20, -1}}, {"alloy", Labels{"brass", "", "steel"}}});
  CHECK(predict(fitted.model, asked).column("strength").numbers().size() == 3);
  std::map<std::string, Caution> found;
  for (const Caution& caution : cautions(fitted.model, asked)) found[caution.column] = caution;
  CHECK(found["angle"].outside == std::vector<std::size_t>{1});
  CHECK(found["age"].outside == std::vector<std::size_t>{2});
  CHECK(found["alloy"].filled == 1);
}

TEST_CASE("fit classifies") {
  const Fitted fitted = fit(process(200, 4), {.targets = {"alloy"}});
  CHECK(fitted.held_out.columns[0].accuracy > fitted.linear.columns[0].accuracy);
  CHECK(score(fitted.model, process(500, 5))[0].columns[0].accuracy > 0.9);
}

TEST_CASE("related rows are held out together, so that repeats do not flatter the error") {
  Random random(6);
  Numbers specimen;
  Numbers x;
  Numbers noise;
  while (x.size() < 80) {
    specimen.insert(specimen.end(), 4, static_cast<double>(x.size()));
    x.insert(x.end(), 4, random.uniform());
    noise.insert(noise.end(), 4, random.uniform());
  }
  const Table table({{"specimen", specimen}, {"x", x}, {"noise", noise}});
  const Fitted grouped = fit(table, {.targets = {"noise"}, .group = "specimen"});
  CHECK(grouped.held_out.columns[0].rmse > 0.85 * grouped.mean.columns[0].rmse);
  CHECK(fit(table, {.targets = {"noise"}}).held_out.columns[0].rmse > 0.85 * grouped.mean.columns[0].rmse);
}

TEST_CASE("fit says so when a linear model is as good, for several targets") {
  Random random(7);
  const Numbers x = random_numbers(random, 150);
  Numbers small;
  Numbers large;
  for (const double value : x) {
    small.push_back(1e-6 * (value + random.uniform(-0.1, 0.1)));
    large.push_back(1e9 - value + random.uniform(-0.1, 0.1));
  }
  const Fitted fitted = fit(Table({{"x", x}, {"small", small}, {"large", large}}), {.targets = {"small", "large"}});
  CHECK(fitted.linear_is_as_good);
  CHECK_FALSE(fitted.mean_is_as_good);
  CHECK(fit(Table({{"x", x}, {"noise", random_numbers(random, x.size())}}), {.targets = {"noise"}}).mean_is_as_good);
  CHECK(fitted.held_out.columns[1].rmse == near(0.1 / std::sqrt(3), 0.15));
}

TEST_CASE("fit refuses what it cannot learn from") {
  CHECK_ERROR(fit(process(5, 1), {.targets = {"strength"}}), "at least 10 rows");
  CHECK_ERROR(fit(process(50, 1), {.targets = {"strenght"}}), "did you mean 'strength'?");
  CHECK_ERROR(fit(process(50, 1), {.targets = {"strength"}, .inputs = {"line"}}),
              "no column to learn from: column 'line' is constant");
  CHECK_ERROR(fit(process(50, 1), {.targets = {"age"}, .inputs = {"age"}}), "both an input and a target");
  CHECK_ERROR(fit(process(50, 1), {.targets = {"age", "alloy"}}), "must be the only target");
}

}  // namespace weft::test
