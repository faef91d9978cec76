#include "support.hpp"
#include "weft/graph/ir/graphviz.hpp"
#include "weft/graph/transform/rewrite.hpp"
#include "weft/graph/transform/unroll.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {

TEST_CASE("a shape error names both shapes and the caller's line") {
  Graph g;
  const Value a = g.input("a", 3);
  const Value b = g.input("b", 4);
  CHECK_ERROR(a + b, "building.cpp:" + std::to_string(__LINE__) + ": error: shapes (3) and (4) do not fit '+'");
  CHECK_ERROR(matmul(g.parameter("w", {2, 5}), a), "(2, 5) and (3)");
}

TEST_CASE("a loop with no prev in it is refused with the cycle") {
  Graph g;
  const Value h = g.declare("h", 2);
  CHECK_ERROR(g.define(h, tanh(sigmoid(h).named("gate"))), "h -> gate -> tanh -> h");
  CHECK_ERROR(evaluate(h), "'h' was declared but never defined");
}

TEST_CASE("values of two graphs or two precisions do not mix") {
  Graph g;
  Graph other;
  CHECK_ERROR(g.input("x") + other.input("x"), "two different graphs");
  CHECK_ERROR(g.input("x") + g.input("y", 1, Precision::float64), "mixes float32 and float64");
}

TEST_CASE("scopes name weights, and one name is one weight") {
  Graph g;
  const auto scope = g.scope("net");
  CHECK(g.parameter("w", 2).is(g.parameter("w", 2)));
  CHECK(g.weights() == std::vector<std::string>{"net.w"});
  CHECK_ERROR(g.parameter("w", 3), "'net.w' is float32 (3) here but float32 (2)");
  CHECK_ERROR(g.freeze("nte"), "did you mean 'net'?");
}

TEST_CASE("starting weights depend on the seed, the member and the name alone") {
  const auto draw = [](const GraphOptions& options, bool with_another) {
    Graph g(options);
    if (with_another) g.parameter("another", 5);
    g.parameter("w", 3);
    const Numbers all = g.variable("w").values;
    return Numbers(all.begin(), all.begin() + 3);
  };
  CHECK(draw({.seed = 1}, false) == draw({.seed = 1, .members = 4}, true));
  CHECK(draw({.seed = 1}, false) != draw({.seed = 2}, false));
}

TEST_CASE("an input's role goes with it into other graphs, and no name gives one") {
  Graph g;
  const Value noise = g.input("a", {}, {}, InputRole::noise);
  Graph other;
  CHECK(rewrite({noise}, other)[0].attributes().role == InputRole::noise);
  CHECK(unroll({noise}, 2).at(noise, 1).attributes().role == InputRole::noise);
  check_value(g.input("compiler:live"), {{{"compiler:live", {7}}}}, {7});
}

TEST_CASE("a drawing marks frozen weights and delays, and keeps names as text") {
  Graph g;
  const Value y = g.parameter("w") * prev(g.input(R"(a"b\)"), 2);
  g.freeze("w");
  const std::string text = to_graphviz({{"y", y}});
  CHECK_CONTAINS(text, R"(w\nfrozen)");
  CHECK_CONTAINS(text, R"(label="t-2", style=dashed)");
  CHECK_CONTAINS(text, R"(label="a\"b\\")");
}

}  // namespace weft::test
