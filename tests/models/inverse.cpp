#include <cmath>
#include <numbers>

#include "support.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// Designs (a, b) from `draw`, with the response r = f(a, b).
Table sampled(const std::function<std::pair<double, double>(Random&)>& draw, double (*f)(double, double)) {
  Random random(1);
  Numbers rows;
  for (int n = 0; n < 600; ++n) {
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
  CHECK(inverted.witness == Witness::judge);
  CHECK(inverted.inverse.overall_rmse() == near(true_error, 0.3));
  CHECK(inverted.direct.overall_rmse() > 0.3);

  const Model again = ModelFile(Setting::parse({"again.toml", model.recipe}), {.table = data}).train();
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
  CHECK(inverted.witness == Witness::plant);
  CHECK(inverted.inverse.overall_rmse() < 0.02);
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
