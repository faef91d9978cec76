// The error that is printed is the error that new rows give.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "support.hpp"
#include "weft/models/data/wild_cells.hpp"
#include "weft/models/workflows/fit/leaks.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

double held_out(const Fitted& fitted) { return fitted.held_out.columns[0].rmse; }
double on_new_rows(const Fitted& fitted, const std::string& name) {
  return score(fitted.model, rows_of(name))[0].columns[0].rmse;
}
std::string notes_of(const Fitted& fitted) { return fmt::format("{}", fmt::join(fitted.notes, "\n")); }

std::vector<std::size_t> wild_rows(const Numbers& values) {
  const WildCells wild(Table({{"x", values}}), {"x"});
  return wild.found.empty() ? std::vector<std::size_t>() : wild.found[0].rows;
}

Numbers mapped(Numbers values, const std::function<double(double)>& f) {
  std::ranges::transform(values, values.begin(), f);
  return values;
}

}  // namespace

TEST_CASE("rows with the same inputs are held out together") {
  const Fitted fitted = fit(rows_of("dups"), {.targets = {"y"}});
  CHECK(held_out(fitted) == near(0.32, 0.05));
  CHECK(on_new_rows(fitted, "dups_test") == near(0.32, 0.07));
  CHECK(fitted.model.held_out_errors.at("y").half_width(0.9) == near(1.645 * 0.32, 0.2));
}

TEST_CASE("a model file holds out repeats together too, even if they differ in their last digits") {
  Random random(1);
  std::map<std::string, Numbers> columns;
  for (int setting = 0; setting < 100; ++setting) {
    for (const char* name : {"a", "b", "y"}) {
      const double value = random.uniform();
      for (int repeat = 0; repeat < 3; ++repeat) columns[name].push_back(value + random.uniform(0, 1e-6));
    }
  }
  const char* text = "[data]\nfolds = 5\n[net.f]\ny = 'dense(x, 1)'\n[predict]\ny = 'f(a, b)'";
  const ModelFile file(parse_model_spec({"m.toml", text}),
                       {.table = Table({{"a", columns["a"]}, {"b", columns["b"]}, {"y", columns["y"]}})});
  const Numbers& folds = file.learner().folds();
  for (std::size_t row = 0; row < folds.size(); ++row) CHECK(folds[row] == folds[row - row % 3]);
}

TEST_CASE("inputs that are labels alone will come again, so their rows are not held out together") {
  const Table table({{"kind", std::vector<std::string>(40, "a")}, {"y", Numbers(40)}});
  CHECK(Rows::all(table, {}).in_units(table, {.inputs = {"kind"}, .targets = {"y"}}).unit_count() == 40);
}

TEST_CASE("a row counter is no input") {
  const Fitted fitted = fit(rows_of("counter"), {.targets = {"y"}});
  CHECK(held_out(fitted) == near(0.2, 0.1));
  CHECK(on_new_rows(fitted, "counter_test") == near(0.2, 0.1));

  Numbers shuffled(50);
  std::iota(shuffled.begin(), shuffled.end(), 1);
  Random(1).shuffle(std::span(shuffled));
  CHECK(is_row_counter({"n", shuffled}));
  CHECK(is_row_counter({"sample_id", Numbers{1004, 2871, 1200}}));
  CHECK_FALSE(is_row_counter({"rpm", mapped(shuffled, [](double n) { return 100 * n; })}));
  CHECK_FALSE(is_row_counter({"wavelength", mapped(shuffled, [](double n) { return 399 + n; })}));
  CHECK_FALSE(is_row_counter({"T (K)", shuffled}));
  for (const char* name : {"温度", "450", "refractive index"})
    CHECK_FALSE(is_row_counter({name, Numbers{1004, 2871, 1200}}));
}

TEST_CASE("dated rows are held out in stretches of time") {
  const Fitted fitted = fit(rows_of("dated"), {.targets = {"y"}});
  CHECK_CONTAINS(notes_of(fitted), "held out in stretches of time, by column 'date'");
  CHECK(held_out(fitted) == near(on_new_rows(fitted, "dated_test"), 0.25));
}

TEST_CASE("the target in other units is named and left out, but a good sensor is kept") {
  const Table table = rows_of("twin");
  const Fitted fitted = fit(table, {.targets = {"y"}});
  CHECK_CONTAINS(notes_of(fitted), "column 'y_psi' is 'y' in another form");
  CHECK_CONTAINS(fitted.model.recipe, "plain = [\"a\", \"b\"]");

  const std::vector<std::size_t> rows = Rows::all(table, {}).rows;
  const auto likeness = [&](const std::function<double(double)>& f) {
    return likeness_of({"x", mapped(table.column("y").numbers(), f)}, table.column("y"), rows);
  };
  CHECK(likeness([](double y) { return std::round(180 * y + 3200) / 100; }) == Likeness::copy);
  CHECK(likeness([](double y) { return y + 1e-3 * y * y; }) == Likeness::close);
  CHECK(likeness([](double y) { return std::sin(9 * y); }) == Likeness::none);
}

TEST_CASE("the counts that a sensor is calibrated on are no copy of its reading, nor is the cause of a second target") {
  Random random(5);
  const Numbers counts = mapped(random_numbers(random, 60, 0, 1000), [](double n) { return std::round(n); });
  const Numbers force = mapped(counts, [&](double n) { return 0.01 * n + random.uniform(-1e-3, 1e-3); });
  const Table table({{"counts", counts},
                     {"room", random_numbers(random, 60)},
                     {"force", force},
                     {"twice", mapped(counts, [](double n) { return 2 * n; })}});
  CHECK(held_out(fit(table, {.targets = {"force"}, .inputs = {"co*", "room"}})) < 2e-3);
  CHECK(held_out(fit(table, {.targets = {"force", "twice"}})) < 2e-2);
}

TEST_CASE("a table with other labels is not the one that a model was trained on") {
  const auto table_of = [](const char* first, const char* second) {
    return Table({{"kind", std::vector<std::string>{first, second}}});
  };
  Learner learner(table_of("a", "b"));
  learner.column("kind");
  CHECK(learner.model().digest(table_of("a", "b")) != learner.model().digest(table_of("b", "a")));
}

TEST_CASE("a cell absurdly far from all others is named, and is not trained on") {
  const Table table = read_table(test_case("files/overload.csv"));
  const Fitted fitted = fit(table, {.targets = {"force"}});
  CHECK_CONTAINS(notes_of(fitted), "9.9e+37 in row 8 of column 'gap'");
  CHECK(notes_of(fitted).find("a value") == std::string::npos);
  CHECK(fit(table, {.targets = {"force"}, .keeps_outliers = true}).held_out.rows == table.rows());
  std::vector<std::size_t> others = Rows::all(table, {}).rows;
  std::erase(others, 7);
  CHECK(held_out(fitted) == near(held_out(fit(table.only(others), {.targets = {"force"}})), 1e-6));

  Random random(2);
  const Numbers plain = random_numbers(random, 200, 20, 90);
  for (const double wild : {-9999.0, -999.0, 9999.0, 65535.0, 1e30, -4e5}) {
    Numbers values = plain;
    values[3] = values[50] = wild;
    CHECK(wild_rows(values) == std::vector<std::size_t>{3, 50});
  }
  CHECK(wild_rows(mapped(plain, [](double x) { return std::exp(x / 2); })).empty());
  CHECK(wild_rows(mapped(plain, [](double x) { return 1 / (x - 19.999); })).empty());
  CHECK(wild_rows(mapped(plain, [](double x) { return x > 89 ? 5000 : 0; })).empty());

  Numbers impulse = random_numbers(random, 200, -0.01, 0.01);
  impulse[9] = 100;
  CHECK(WildCells(Table({{"u", impulse}}), {"u"}, true).found.empty());
  impulse[9] = -9999;
  CHECK(WildCells(Table({{"u", impulse}}), {"u"}, true).found.size() == 1);
}

TEST_CASE("the linear baseline of a wide table has its penalty chosen, and is no worse than the mean") {
  Random random(3);
  Table table;
  for (int n = 0; n < 56; ++n) table.add({fmt::format("x{}", n), random_numbers(random, 60)});
  table.add({"y", random_numbers(random, 60)});
  const Fitted fitted = fit(table, {.targets = {"y"}});
  CHECK(fitted.linear.columns[0].rmse < 1.03 * fitted.mean.columns[0].rmse);
  CHECK(fitted.mean_is_as_good);

  const std::string page = report(fitted, table);
  CHECK_CONTAINS(page, "<h2>Errors, on held-out rows</h2>");
  CHECK_CONTAINS(page, fmt::format("<td>{:.4g}</td><td>{:.4g}</td><td>{:.4g}</td>", held_out(fitted),
                                   fitted.linear.columns[0].rmse, fitted.mean.columns[0].rmse));
  const Folder folder;
  save(fitted.model, folder / "m.weft");
  CHECK_CONTAINS(report(load(folder / "m.weft"), table), "<h2>Errors, on the training rows</h2>");
  CHECK_CONTAINS(report(fitted.model, table.only(std::array<std::size_t, 3>{1, 2, 3})), "<h2>Errors</h2>");
}

TEST_CASE("a fit that is cancelled is no success") {
  const RunOptions run{.on_progress = [](const Progress&) { return false; }, .round_seconds = 0};
  CHECK_THROWS_AS(fit(rows_of("twin"), {.targets = {"y"}, .run = run}), Cancelled);
  CHECK_THROWS_AS(fit(rows_of("record"), {.targets = {"y"}, .sequence = true, .run = run}), Cancelled);
  CHECK_THROWS_AS(invert(rows_of("twin"), {.designs = {"a", "b"}, .responses = {"y"}, .run = run}), Cancelled);
}

TEST_CASE("the rows of one specimen are held out together, but those of a grid are not") {
  Random random(4);
  Numbers specimens;
  Numbers grid;
  for (int specimen = 0; specimen < 12; ++specimen) {
    const Numbers properties = random_numbers(random, 2);
    for (int load = 0; load < 12; ++load) {
      specimens.insert(specimens.end(), {properties[0], properties[1], 1.0 * load});
      grid.insert(grid.end(), {properties[0], 1.0 * load, 1});
    }
  }
  const auto units_of = [](const Numbers& rows) {
    Table table;
    table.add({"a", "b", "c"}, rows);
    return Rows::all(table, {}).in_units(table, {.inputs = table.names()}).unit_count();
  };
  CHECK(units_of(specimens) == 12);
  CHECK(units_of(grid) == 144);
}

}  // namespace weft::test
