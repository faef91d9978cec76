#include <algorithm>
#include <cmath>
#include <numbers>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// Designs (a, b) from `draw`, with the response r = f(a, b).
Table sampled(const std::function<std::pair<double, double>(Random&)>& draw, double (*f)(double, double),
              int count = 600) {
  Random random(1);
  Numbers rows;
  for (int n = 0; n < count; ++n) {
    const auto [a, b] = draw(random);
    rows.insert(rows.end(), {a, b, f(a, b)});
  }
  Table table;
  table.add({"a", "b", "r"}, rows);
  return table;
}

std::pair<double, double> in_square(Random& random) { return {random.uniform(-1, 1), random.uniform(-1, 1)}; }
double bowl(double a, double b) { return a * a + b * b; }

InvertOptions quickly() { return {.designs = {"a", "b"}, .responses = {"r"}, .effort = 0.15}; }

Table targets(const Numbers& wanted) { return Table({{"r", wanted}}); }

/// The largest distance of `f` at the designs from what was wanted.
double worst_miss(const Table& designs, double (*f)(double, double), const Numbers& wanted) {
  Numbers achieved;
  for (std::size_t n = 0; n < designs.rows(); ++n)
    achieved.push_back(f(designs.column("a").number(n), designs.column("b").number(n)));
  return difference(achieved, wanted);
}

}  // namespace

TEST_CASE("invert beats the direct inverse, reports its true error, and its file trains it again") {
  const Table data = sampled(in_square, bowl);
  const Inverted inverted = invert(data, quickly());
  const Folder folder;
  save(inverted.model, folder / "m.weft");
  const Model model = load(folder / "m.weft");

  const Table designs = predict(model, inverted.held_out);
  double squares = 0;
  for (std::size_t n = 0; n < designs.rows(); ++n)
    squares += std::pow(
        bowl(designs.column("a").number(n), designs.column("b").number(n)) - inverted.held_out.column("r").number(n),
        2);
  const double true_error = std::sqrt(squares / static_cast<double>(designs.rows()));
  CHECK(true_error < 0.01);
  CHECK(inverted.source == OutcomeSource::judge);
  CHECK(inverted.inverse.overall_rmse() == near(true_error, 0.3));
  CHECK(inverted.direct.overall_rmse() > 0.3);

  const Model again = ModelFile(parse_model_spec({"again.toml", model.recipe}), {.table = inverted.data}).train();
  CHECK(to_csv(predict(again, inverted.held_out)) == to_csv(designs));

  SUBCASE("refining polishes a design, and flags a target that is out of reach") {
    const Table refined = refine(model, targets({0.3, 1.2, 5}));
    CHECK(worst_miss(refined.only(std::array<std::size_t, 2>{0, 1}), bowl, {0.3, 1.2}) < 1e-3);
    CHECK(refined.column("reached").numbers() == Numbers{1, 1, 0});
    CHECK(refined.column("r_achieved").number(2) == near(2, 0.05));
    CHECK(to_csv(refine(model, targets(Numbers(70, 0.5)), {.threads = 1})) ==
          to_csv(refine(model, targets(Numbers(70, 0.5)))));
  }
  SUBCASE("several designs for one target are distinct, and all reach it") {
    const Table several = refine(model, targets({0.5}), {.designs = 3});
    REQUIRE(several.column("row").numbers() == Numbers{1, 1, 1});
    CHECK(worst_miss(several, bowl, Numbers(3, 0.5)) < 1e-3);
    const auto apart = [&](const char* name) {
      return std::abs(several.column(name).number(0) - several.column(name).number(1));
    };
    CHECK(std::max(apart("a"), apart("b")) > 0.19);
  }
}

TEST_CASE("every design keeps to the bounds, the constraints and the discrete values, whatever is asked") {
  InvertOptions options = quickly();
  options.bounds = {{"a", {0.1, 0.9}}};
  options.values = {{"b", {"-0.5", "0.1", "0.7"}}};
  options.constraints = {"a + b < 1.2"};
  const Model model = invert(sampled(in_square, bowl), options).model;

  const Table asked = targets({0.3, 0.6, 1, -50, 1.3, 2, 1e6});
  for (const Table& designs : {predict(model, asked), refine(model, asked)}) {
    CHECK(worst_miss(designs.only(std::array<std::size_t, 3>{0, 1, 2}), bowl, {0.3, 0.6, 1}) < 0.03);
    for (std::size_t n = 0; n < designs.rows(); ++n) {
      const double a = designs.column("a").number(n);
      const double b = designs.column("b").number(n);
      CHECK((a >= 0.1 && a <= 0.9 && a + b < 1.2));
      CHECK((b == -0.5 || b == 0.1 || b == 0.7));
    }
  }
}

TEST_CASE("among designs that meet a target, the cheapest is taken") {
  InvertOptions options = quickly();
  options.cost = "a";
  const Table design = refine(invert(sampled(in_square, bowl), options).model, targets({0.49}));
  CHECK(design.column("a").number(0) == near(-0.7, 0.01));
}

TEST_CASE("designs stay where the data has points") {
  const auto on_ring = [](Random& random) {
    const double angle = random.uniform(0, 2 * std::numbers::pi);
    const double radius = random.uniform(0.9, 1);
    return std::pair(radius * std::cos(angle), radius * std::sin(angle));
  };
  const Model model = invert(sampled(on_ring, [](double a, double) { return a; }), quickly()).model;
  const Table asked = targets({-0.5, 0, 0.2, 0.6});
  for (const Table& designs : {predict(model, asked), refine(model, asked)})
    CHECK(worst_miss(designs, bowl, Numbers(4, 0.9)) < 0.3);
}

TEST_CASE("columns that span decades are met to the same share everywhere, and one of few values keeps to them") {
  const auto draw = [](Random& random) {
    return std::pair(std::pow(10, random.uniform(0, 5)), 1.0 + static_cast<double>(random.below(3)));
  };
  const auto corner = [](double a, double b) { return 1e6 / (a * b); };
  const Model model = invert(sampled(draw, corner), quickly()).model;
  const Table designs = refine(model, targets({20, 3e5, -5000}));
  CHECK(worst_miss(designs.only(std::array<std::size_t, 2>{0, 1}), corner, {20, 3e5}) < 0.01);
  CHECK(designs.column("reached").numbers() == Numbers{1, 1, 0});
  for (const double b : designs.column("b").numbers()) CHECK(b == std::round(b));
}

TEST_CASE("a text column of the design is chosen among its labels") {
  Table data = sampled(in_square, [](double a, double b) { return a + (b > 0 ? 3 : 0); });
  std::vector<std::string> kinds;
  for (const double b : data.column("b").numbers()) kinds.emplace_back(b > 0 ? "steel" : "brass");
  data.add({"kind", kinds});
  const Table designs =
      predict(invert(data, {.designs = {"a", "kind"}, .responses = {"r"}, .effort = 0.15}).model, targets({0.5, 2.5}));
  CHECK(designs.column("kind").label(0) == "brass");
  CHECK(designs.column("kind").label(1) == "steel");
  CHECK(difference(designs.column("a").numbers(), {0.5, -0.5}) < 0.05);
}

TEST_CASE("with a plant and bounds, invert needs no data, keeps to its calls, and asks for nothing forbidden") {
  InvertOptions options = quickly();
  options.bounds = {{"a", {-1, 1}}, {"b", {0, 1}}};
  options.constraints = {"a < b"};
  options.plant_calls = 300;
  options.plant = Plant({.name = "bowl", .inputs = {"a", "b"}, .outputs = {"r"}, .simulate = [](auto design, auto r) {
                           r[0] = design[0] < design[1] ? bowl(design[0], design[1]) : std::nan("");
                         }});
  const Inverted inverted = invert({}, options);
  CHECK(options.plant->calls() == 300);
  CHECK(inverted.source == OutcomeSource::plant);
  CHECK(inverted.inverse.overall_rmse() < 0.02);
}

TEST_CASE("designs keep away from where the plant fails, and go near it") {
  const auto fails = [](double a, double b) { return a + b > 1.6; };
  InvertOptions options = quickly();
  options.bounds = {{"a", {0, 1}}, {"b", {0, 1}}};
  options.plant_calls = 200;
  options.plant = Plant({.name = "bowl", .inputs = {"a", "b"}, .outputs = {"r"}, .simulate = [&](auto x, auto r) {
                           r[0] = fails(x[0], x[1]) ? std::nan("") : bowl(x[0], x[1]);
                         }});
  const Model model = invert({}, options).model;
  CHECK(options.plant->failures() > 0);
  const Table asked = targets({1.1, 1.5, 1.8, 2});
  for (const Table& designs : {predict(model, asked), refine(model, asked)}) {
    for (std::size_t n = 0; n < designs.rows(); ++n)
      CHECK_FALSE(fails(designs.column("a").number(n), designs.column("b").number(n)));
  }
  CHECK(refine(model, asked).column("reached").numbers() == Numbers{1, 0, 0, 0});
}

TEST_CASE("on repeated rows of noise, the error is that of new rows, and no target counts as reached") {
  Random random(2);
  Numbers rows;
  for (int n = 0; n < 40; ++n) {
    const Numbers row = random_numbers(random, 3);
    for (int repeat = 0; repeat < 5; ++repeat) rows.insert(rows.end(), row.begin(), row.end());
  }
  Table data;
  data.add({"a", "b", "r"}, rows);
  const Inverted inverted = invert(data, quickly());
  const Numbers learnt = inverted.data.column("a").numbers();
  for (const double a : inverted.held_out.column("a").numbers()) CHECK(std::ranges::count(learnt, a) == 0);
  CHECK(inverted.inverse.overall_rmse() > 0.4);  // the noise's deviation is 0.58
  CHECK(refine(inverted.model, targets({-0.2, -0.1, 0, 0.1, 0.2})).column("reached").numbers() == Numbers(5, 0));
}

TEST_CASE("a wild response does not widen what counts as reached") {
  Table data = sampled(in_square, bowl, 200);
  Numbers r = data.column("r").numbers();
  r[0] = r[1] = 1000;
  data.replace({"r", r});
  const Model model = ModelFile(parse_model_spec({"m.toml", R"~(
    data.file = "d.csv"
    columns.x = ["a", "b"]
    net.forward.y = "0 * x[0] - 0.1005"  # a response of about 0.7, in the deviations that the wild rows have made
    net.inverse.y = "dense(x, 2)"
    design.inverse = { input = "x", output = "r", forward = "forward" }
    predict.x = "inverse(r)")~"}),
                                {.table = data})
                          .train();
  const double achieved = refine(model, targets({0})).column("r_achieved").number(0);
  CHECK(refine(model, targets({achieved + 0.005, achieved + 0.5})).column("reached").numbers() == Numbers{1, 0});
}

TEST_CASE("an inverse holds no design of its data") {
  Random random(4);
  Table data;
  data.add({"a", "b", "c", "d", "e", "r"}, random_numbers(random, 144));
  const Model model = invert(data, {.designs = {"a", "b", "c", "d", "e"}, .responses = {"r"}, .effort = 0.05}).model;
  const Group& design = model.group("design");
  const DesignSpace space = model.inversion.value_or(Inversion()).space.value_or(DesignSpace());
  Numbers held = design.scaled(space.samples);
  std::ranges::copy(design.scaled(space.anchor), std::back_inserter(held));
  for (std::size_t n = 0; n < model.graph.variable("density.centre0").values.size(); ++n) {
    for (const char* element : {"0", "1", "2", "3", "4"})
      held.push_back(model.graph.variable(std::string("density.centre") + element).values[n]);
  }
  const Numbers rows = design.scaled(design.read(data, Rows::all(data, {}).rows));
  double nearest = 1;
  for (auto row = rows.begin(); row != rows.end(); row += 5) {
    for (auto own = held.begin(); own != held.end(); own += 5)
      nearest = std::min(nearest, difference({row, row + 5}, {own, own + 5}));
  }
  CHECK(nearest > 0.05);
}

TEST_CASE("a name in a rule means the column that has it exactly, and is refused if it could mean two") {
  const Table names = read_table(test_case("designs/names.csv"));
  const auto designs = [&](const std::string& second, const std::string& rule) {
    const Table data(
        {{"w.1", names.column("w.1").numbers()}, {second, names.column("w_1").numbers()}, names.column("r")});
    const Model model = ModelFile(parse_model_spec({"m.toml", R"~(
      data.file = "d.csv"
      columns.x = ["w*"]
      net.forward.y = "x[0] + x[1]"
      net.inverse.y = "dense(x, 2)"
      predict.x = "inverse(r)"
      [design.inverse]
      input = "x"
      output = "r"
      forward = "forward"
      )~" + rule}),
                                  {.table = data})
                            .train();
    return refine(model, targets({4}));
  };
  const Table bound = designs("w_1", "require = 'w_1 < 1.2'");
  CHECK(bound.column("w_1").number(0) < 1.2);
  CHECK(bound.column("w.1").number(0) > 1.9);
  CHECK_ERROR(designs("w 1", "minimise = 'w_1'"), "'w_1' could mean column 'w.1' or 'w 1'");
}

TEST_CASE("invert gives one note for all the columns of a kind") {
  const Table data =
      sampled([](Random& random) { return std::pair<double, double>(random.below(4), random.below(4)); }, bowl, 60);
  const Inverted inverted = invert(data, {.designs = {"a", "b"}, .responses = {"r"}, .effort = 0.02});
  CHECK_CONTAINS(inverted.notes.at(0), "the few values that the data has of 'a', 'b'");
}

TEST_CASE("invert refuses rules that make no sense, before any work") {
  const Table data = sampled(in_square, bowl);
  const auto with = [&](const std::function<void(InvertOptions&)>& change) {
    InvertOptions options = quickly();
    change(options);
    return error_of([&] { invert(data, options); });
  };
  CHECK_CONTAINS(with([](auto& o) { o.constraints = {"a > 2"}; }), "no design within the bounds");
  CHECK_CONTAINS(with([](auto& o) { o.constraints = {"a + b"}; }), "must be an inequality");
  CHECK_CONTAINS(with([](auto& o) { o.cost = "r"; }), "the columns of the design alone");
  CHECK_CONTAINS(with([](auto& o) { o.bounds = {{"r", {0, 1}}}; }), "'r' is not a column of the design");
  CHECK_CONTAINS(with([](auto& o) { o.responses = {"a"}; }), "both a design and a response");
}

}  // namespace weft::test
