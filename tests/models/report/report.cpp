#include "weft/models/report/report.hpp"

#include <algorithm>
#include <cmath>
#include <locale>

#include "support.hpp"
#include "weft/models/report/chart.hpp"
#include "weft/models/report/outline.hpp"
#include "weft/models/report/thinning.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using namespace reporting;
using Names = std::vector<std::string>;

/// Each text that lies between an `open` and the next `close`.
Names between(const std::string& text, const std::string& open, const std::string& close) {
  Names found;
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    at += open.size();
    found.push_back(text.substr(at, text.find(close, at) - at));
  }
  return found;
}

bool has(const std::string& page, const std::string& part) { return page.find(part) != std::string::npos; }
Names sections(const std::string& page) { return between(page, "<h2>", "</h2>"); }

/// The first chart whose axes are so named.
std::string chart_of(const std::string& page, const std::string& axes) {
  return between(page, "aria-label=\"" + axes + "\"", "</svg>").at(0);
}

/// Reads a chart's dots off its two linear axes, by the labels of the ticks, as a person would.
Pixels read_dots(const std::string& chart) {
  const auto scale = [&](const std::string& style, const std::string& coordinate) {
    const Names ticks = between(chart, "<text class=\"" + style + "\"", "/text>");
    const auto pixel = [&](const std::string& tick) { return std::stod(between(tick, coordinate, "\"").at(0)); };
    const auto value = [](const std::string& tick) {
      return has(tick, "−") ? -std::stod(between(tick, "−", "<")[0]) : std::stod(between(tick, ">", "<").at(0));
    };
    const double slope = (value(ticks.back()) - value(ticks[0])) / (pixel(ticks.back()) - pixel(ticks[0]));
    return [slope, zero = value(ticks[0]) - slope * pixel(ticks[0])](double at) { return zero + slope * at; };
  };
  const auto x = scale("small", " x=\"");
  const auto y = scale("small end", " y=\"");
  Pixels dots;
  for (const std::string& dot : between(between(chart, "class=\"dots\"", "/>").at(0), "M", "h"))
    dots.push_back({x(std::stod(dot)), y(std::stod(dot.substr(dot.find(' '))))});
  return dots;
}

/// Predicts that y is twice x, with no training.
Model doubling(const Table& table, const Sequence& sequence = {}, const std::string& x = "x") {
  Learner learner(table, {.graph = float64, .scale = Scale::none(), .sequence = sequence});
  learner.column("y");
  learner.predicts("y", 2 * learner.columns("in", {x}));
  return learner.result();
}

Table four_rows() { return Table({{"x", Numbers{1, 2, 3, 4}}, {"y", Numbers{2, 5, 4, 8}}}); }

/// Each link as "from > to", with "~" for a delay.
std::set<std::string> links_of(const Outline& outline) {
  std::set<std::string> links;
  for (const auto& [from, to, delayed] : outline.links)
    links.insert(outline.blocks[from].title + (delayed ? " ~ " : " > ") + outline.blocks[to].title);
  return links;
}

Names labels_of(double least, double greatest, Axis axis = {}) {
  axis.extent = Extent(Numbers{least, greatest});
  Names labels;
  for (const Tick& tick : Ruler(axis, 0, 250).ticks()) labels.push_back(tick.label);
  return labels;
}

}  // namespace

TEST_CASE("a report's points and residuals lie where its axes say") {
  const std::string page = report(doubling(four_rows()), four_rows());
  const auto check_dots = [&](const std::string& axes, const Pixels& expected) {
    const Pixels dots = read_dots(chart_of(page, axes));
    REQUIRE(dots.size() == expected.size());
    for (std::size_t n = 0; n < dots.size(); ++n)
      CHECK(std::hypot(dots[n].x - expected[n].x, dots[n].y - expected[n].y) < 0.01);
  };
  check_dots("predicted y against measured y", {{2, 2}, {5, 4}, {4, 6}, {8, 8}});
  check_dots("residual of y against predicted y", {{2, 0}, {4, 1}, {6, -2}, {8, 0}});
  CHECK_CONTAINS(page, "<td>4</td><td>1.118</td><td>0.75</td><td>2</td>");
}

TEST_CASE("ticks are round, and differ even for timestamps and constants") {
  CHECK(labels_of(-0.21, 0.43) == Names{"−0.2", "0.0", "0.2", "0.4"});
  CHECK(labels_of(1, 1e4, {.log_beyond = 10}) == Names{"1", "10", "100", "1000", "10000"});
  CHECK(labels_of(0, 1e4, {.log_beyond = 10})[0] == "0");
  CHECK(labels_of(1, 2, {.counts = true}) == Names{"1", "2"});
  for (const auto& [least, greatest] : {std::pair(1.8e9, 1.8e9 + 60), {7, 7}, {0, 0}, {1e-30, 3e-30}, {0, 1e308}}) {
    const Names labels = labels_of(least, greatest);
    CHECK(labels.size() >= 2);
    CHECK(std::set(labels.begin(), labels.end()).size() == labels.size());
  }
}

TEST_CASE("a report has the sections that its model and data call for, and no others") {
  const Table table = four_rows();
  const Table inputs({table.column("x")});
  const std::string response = "Response to each input";
  CHECK(sections(report(doubling(table))) == Names{"Graph", response, "Settings"});
  CHECK(sections(report(doubling(table), table)) ==
        Names{"Graph", "Errors", "Predicted against measured", response, "Settings"});
  CHECK(sections(report(doubling(table, true), table)) ==
        Names{"Graph", "Errors", "Simulated against measured", "Predicted against measured", response, "Settings"});
  CHECK(sections(report(doubling(table, true), inputs)) ==
        Names{"Graph", "Errors", "Simulation", response, "Settings"});
  CHECK_CONTAINS(report(doubling(table), inputs), "The data holds no target");
  CHECK(sections(report(Model())) == Names{"Settings"});
  CHECK_ERROR(report(doubling(table), Table({table.column("y")})), "'x'");
}

TEST_CASE("a report scores neither the warm-up nor a missing target") {
  const Table table = four_rows();
  CHECK_CONTAINS(report(doubling(table, true), table, {.warmup = 2}), "<td>2</td><td>1.414</td>");
  CHECK_ERROR(report(doubling(table, true), table, {.warmup = 4}), "leaves no row");

  const Folder folder;
  const Table gaps = read_table(folder.write("gaps.csv", "x,y\n1,2\n2,\n3,4\n4,NA\n"));
  const std::string page = report(doubling(table), gaps);
  CHECK_CONTAINS(page, "<td>2</td><td>1.414</td>");
  CHECK(read_dots(chart_of(page, "predicted y against measured y")).size() == 2);
  CHECK_FALSE(has(page, "nan"));
}

TEST_CASE("a report is whole even if the predictions are constant or not finite") {
  for (const double factor : {0.0, 1e308, missing}) {
    Model model = doubling(four_rows(), true);
    model.predictions[0].value = factor * model.predictions[0].value;
    const std::string page = report(model, four_rows());
    CHECK(sections(page).size() == 6);
    for (const std::string& path : between(page, " d=\"", "\"")) CHECK(path.find_first_of("ni") == std::string::npos);
  }
}

TEST_CASE("a classifier's report counts each kind of mistake") {
  const Table table({{"x", Numbers{-1, -1, -1, 1, 1, 1}}, {"kind", Names{"a", "a", "b", "b", "b", "b"}}});
  Learner learner(table, {.scale = Scale::none()});
  const Value x = learner.column("x");
  learner.column("kind");
  learner.predicts("kind", softmax(concat({-x, x})));
  const std::string page = report(learner.result(), table);
  CHECK_CONTAINS(page, "a</td><td>2</td><td>0</td>");
  CHECK_CONTAINS(page, "b</td><td>1</td><td>3</td>");
  CHECK_CONTAINS(page, "83.3%");
  CHECK_FALSE(has(page, "Predicted against measured"));
}

TEST_CASE("responses come strongest first, and need no data") {
  const Table table({{"x", Numbers{0, 4}}, {"kind", Names{"a", "b"}}, {"y", Numbers{0, 1}}});
  Learner learner(table, {.scale = Scale::none()});
  const Value x = learner.column("x");
  learner.column("y");
  learner.predicts("y", x + 10 * slice(learner.column("kind"), 1, 2));
  const std::string page = report(learner.result());
  CHECK(between(page, "aria-label=\"y against ", "\"") == Names{"kind", "x"});

  // With x in the middle of its range, the labels give 2 and 12.
  std::string chart = chart_of(page, "y against kind");
  chart.replace(chart.find(">a<"), 3, ">0<").replace(chart.find(">b<"), 3, ">1<");
  const Pixels dots = read_dots(chart);
  CHECK(dots.at(0).y == near(2, 0.01));
  CHECK(dots.at(1).y == near(12, 0.01));
}

TEST_CASE("an inverse is judged by its plant, or else by its forward model") {
  const Plant plant({.name = "triple", .inputs = {"y"}, .outputs = {"x"}, .simulate = [](auto action, auto outcome) {
                       outcome[0] = 3 * action[0];
                     }});
  const Table wanted({four_rows().column("x")});
  Model model = doubling(four_rows());
  const auto first_achieved = [&] {
    return read_dots(chart_of(report(model, wanted), "achieved x against wanted x"))[0].y;
  };
  model.inversion = {"y", "in", plant, 0, 5 * scaled_input(model.group("y"), model.graph)};
  CHECK(first_achieved() == near(6, 0.01));
  model.inversion->plant.reset();
  CHECK(first_achieved() == near(10, 0.01));
  model.inversion->forward = {};
  CHECK_FALSE(has(report(model, wanted), "Wanted against achieved"));
}

TEST_CASE("the outline of a graph has its layers, loops and frozen parts") {
  Learner learner(four_rows(), {.sequence = true});
  const Net front("front", [](const Value& x) { return tanh(dense(x, 3)); });
  const Net back("back", [](const Value& x) { return dense(lstm(x, 5), 1); });
  learner.column("y");
  learner.predicts("y", back(front.frozen()(learner.column("x"))));
  const Outline outline = outline_of(learner.result());
  CHECK(links_of(outline) == std::set<std::string>{"x > dense (3)", "dense (3) > lstm (5)", "lstm (5) ~ lstm (5)",
                                                   "lstm (5) > dense (1)", "dense (1) > y"});
  for (const Block& block : outline.blocks) CHECK((block.role == Block::Role::frozen) == (block.net == "front"));
}

TEST_CASE("an outline has its equations, even one that is only a delay") {
  const Model hybrid = ModelFile(example("hybrid/grain_4-7-4-2.toml")).learner().result();
  CHECK(links_of(outline_of(hybrid)) == std::set<std::string>{"process > h1 (7)", "h1 (7) ~ h1 (7)", "h1 (7) > h2 (4)",
                                                              "h2 (4) ~ h2 (4)", "h2 (4) > y (2)", "y (2) > result"});

  Learner leaky(four_rows(), {.sequence = true});
  const Value state = leaky.graph().declare("state");
  leaky.graph().define(state, leaky.column("x") + 0.5 * prev(state).named("before"));
  leaky.column("y");
  leaky.predicts("y", state);
  CHECK(links_of(outline_of(leaky.result())).contains("state (1) ~ before (1)"));
}

TEST_CASE("the outline of a deep net is one block") {
  Learner learner(four_rows());
  const Net deep("deep", [](Value x) {
    for (int layer = 0; layer < 30; ++layer) x = tanh(dense(x, 1));
    return x;
  });
  learner.column("y");
  learner.predicts("y", deep(learner.column("x")));
  CHECK(links_of(outline_of(learner.result())) == std::set<std::string>{"x > deep", "deep > y"});
}

TEST_CASE("users' text stays text in every report") {
  const std::string text = "<b>\"'&{}";
  const Table table({{text, Numbers{1, 2, 3}}, {"y", Numbers{2, 5, 4}}});
  Model model = doubling(table, {}, text);
  model.recipe = text;
  model.history = {{text, {{.score = 1, .curve = {{1, 2}, {2, 1}}}}}};
  const ReportOptions options{text, text};
  const StudyResult study{{text}, {{{text}, {{.epochs = 2, .curves = {{{1, 2}, {2, 1}}}}}}}};
  for (const std::string& page : {report(model, table, options), report(study, options),
                                  report({{text, "", {0}, {1}, {2}, {3}}, {text, text}}, text, text, options)}) {
    CHECK_CONTAINS(page, "<h1>&lt;b&gt;&quot;&#39;&amp;{}</h1>");
    for (const char* part : {"<b>", "\"'", "&{", "&amp;lt;", "<script", "http:", "https:"})
      CHECK_FALSE(has(page, part));
  }
  CHECK_CONTAINS(report(model), "<pre>&lt;b&gt;");
}

TEST_CASE("the locale changes nothing in a report") {
  struct Comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  const std::string plain = report(doubling(four_rows()), four_rows());
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
  const std::string localised = report(doubling(four_rows()), four_rows());
  std::locale::global(before);
  CHECK(localised == plain);
}

TEST_CASE("thinning keeps a lone outlier") {
  Pixels points;
  for (const double n : counting(0, 100'000)) points.push_back({n / 1000, 50});
  points[31'415].y = 7;
  points[60'000].y = missing;

  const Pixels line = envelope(points);
  CHECK(line.size() == 101);
  CHECK(std::ranges::min(line, {}, &Pixel::y).x == 31.415);

  const auto shades = binned(points, 2, 3);
  REQUIRE(shades[0].size() == 1);
  CHECK(std::tuple(shades[0][0].x, shades[0][0].y, shades[0][0].length) == std::tuple(15, 3, 1));
  CHECK(shades[2].at(0).length == 50);
}

TEST_CASE("a report stays light with a million rows or 500 columns, and says what it left out") {
  Random random(1);
  const Table tall({{"x", random_numbers(random, 1'000'000)}, {"y", random_numbers(random, 1'000'000)}});
  const std::string page = report(doubling(tall, true), tall);
  CHECK(page.size() < 200'000);
  for (const char* part : {"1,000,000 rows", "binned", "thinned", "Around the largest error"}) CHECK(has(page, part));
  CHECK_FALSE(has(report(doubling(four_rows()), four_rows()), "binned"));

  Table wide;
  for (int n = 0; n < 1000; ++n) wide.add({(n < 500 ? "x" : "y") + std::to_string(n), random_numbers(random, 50)});
  Learner learner(wide);
  learner.columns("out", {"y*"});
  learner.predicts("out", dense(dense(learner.columns("in", {"x*"}), 2), 500));
  const std::string summary = report(learner.result(), wide);
  CHECK(summary.size() < 400'000);
  for (const char* part : {"Of 500 columns", "8 of 500 inputs", "3 of 500 outputs"}) CHECK(has(summary, part));
}

TEST_CASE("learning curves are drawn by stage, and in a study by variant") {
  Learner learner(four_rows(), {.graph = {.members = 3}});
  const Value y = dense(learner.column("x"), 1);
  const Value loss = mse(y, learner.column("y"));
  learner.predicts("y", y);
  for (const char* name : {"first", "second"}) learner.train(loss, {.name = name, .epochs = 5}, {interpreted});
  const std::string page = report(learner.result());
  CHECK(between(page, ">stage ", "<") == Names{"first", "second"});
  CHECK(between(page, "class=\"band\"", ">").size() == 2);

  const StudyResult study =
      run_study(example("distal/arm_study.toml"), {.seeds = 2, .only = {"rough", "direct", "S1"}});
  const Names charts = between(report(study), "training loss against epoch", "</svg>");
  REQUIRE(charts.size() == 3);
  // The direct inverse skips the third stage, and S1 the second.
  CHECK(between(charts[0], "class=\"line\"", ">").size() == 2);
  CHECK((has(charts[1], "\"c0\"") && !has(charts[1], "\"c1\"")));
  CHECK((has(charts[2], "\"c1\"") && !has(charts[2], "\"c0\"")));
}

TEST_CASE("a comparison's report sets the errors of two models against each other") {
  const Table table = four_rows();
  Model tripling = doubling(table);
  tripling.predictions[0].value = 1.5 * tripling.predictions[0].value;
  const std::string page = report(compare(doubling(table), tripling, table), "twice", "thrice");
  CHECK_CONTAINS(page, "<dt>B</dt><dd>thrice</dd>");
  CHECK_CONTAINS(page, "<td>1.118</td><td>3.279</td>");
  const Pixel third = read_dots(chart_of(page, "B&#39;s |error| in y against A&#39;s |error| in y")).at(2);
  CHECK(std::hypot(third.x - 2, third.y - 5) < 0.01);
}

}  // namespace weft::test
