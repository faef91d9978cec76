// Files as skl2onnx and Keras write them by default.

#include <algorithm>
#include <cmath>

#include "support.hpp"
#include "weft/models/formats/onnx/import.hpp"
#include "weft/models/formats/onnx/onnx.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using onnx::Array;
using onnx::Document;
using onnx::Element;
using Names = std::vector<std::string>;

std::filesystem::path exported(const std::string& name) { return test_case("onnx/" + name + ".onnx"); }

/// All outputs side by side, for seven rows or steps of four inputs.
Numbers run(const Model& model) {
  Numbers x(28);
  for (std::size_t n = 0; n < x.size(); ++n) x[n] = 2 * std::sin(1.7 * static_cast<double>(n));
  std::vector<Arg> outputs;
  for (const Value& output : model.outputs()) outputs.emplace_back(convert(output, Precision::float64));
  Data data{{{model.groups[0].name, x}}};
  if (model.sequence.declared) data.records = {7};
  return evaluate(concat(outputs), data, interpreted);
}

/// The sizes of what training would change, in ascending order.
std::vector<std::size_t> sizes_of_weights(const Model& model) {
  std::vector<std::size_t> sizes;
  for (const std::string& name : model.graph.weights("*")) sizes.push_back(model.graph.variable(name).values.size());
  std::ranges::sort(sizes);
  return sizes;
}

/// From two columns "x" to "y".
Model net(std::vector<onnx::Node> nodes, std::map<std::string, Array> initializers = {},
          Element element = Element::float32) {
  return onnx::to_model({{{{"x", element, {{}, {2}}}}, {{"y"}}, std::move(initializers), std::move(nodes)}});
}

}  // namespace

TEST_CASE("an exporter's file gives ONNX Runtime's values") {
  // Those of the last rows. A label counts as one number for each class if it is text.
  const std::map<std::string, Numbers> references{
      {"keras_free_length", {-0.3128771, 0.2517408, -0.2875381, 0.2295514}},
      {"keras_gelu", {-1.721029, -1.116021}},
      {"keras_gru", {-0.6438335}},
      {"keras_normalised", {-0.02295377, 0.01465478, -0.02819677, 0.02684035}},
      {"keras_rnn", {0.8765443}},
      {"keras_window", {0.08717051}},
      {"skl_classifier", {0, 0.5802656, 0.4197344, 0, 0.6297536, 0.3702464}},
      {"skl_double", {6.445064, 1.254437, 5.98479, -0.2350576}},
      {"skl_imputer", {4.588177, 4.676305}},
      {"skl_minmax", {-1.304256, -1.314905}},
      {"skl_mlp_2out", {-0.3366149, 0.3984441, -0.19161, -0.1472579}},
      {"skl_numbered_classes", {25, 0, 0, 1, 25, 0, 0, 1}},
      {"skl_polynomial", {6.54719, 6.042418}},
      {"skl_std_mlp", {0.3642991, 0.3869858}},
      {"skl_text_classes", {1, 0, 0, 0.9921352, 4.548529e-07, 0.00786432, 1, 0, 0, 0.995089, 7.436009e-07, 0.00491029}},
  };
  for (const auto& reference : references) {
    INFO(reference.first);
    const Numbers all = run(load_onnx(exported(reference.first)));
    REQUIRE(all.size() >= reference.second.size());
    CHECK(difference({all.end() - std::ssize(reference.second), all.end()}, reference.second) < 2e-6);
  }
}

TEST_CASE("a classifier predicts its label, and a column for each class") {
  const Table cases = parse_table({"cases", "X[0],X[1],X[2],X[3]\n3,-2,0,2\n-3,3,0,0\n"});
  const Table predicted = predict(load_onnx(exported("skl_text_classes")), cases);
  CHECK(predicted.names() ==
        Names{"output_label", "output_probability[high]", "output_probability[low]", "output_probability[mid]"});
  CHECK(predicted.column("output_label").label(0) == "high");
  CHECK(predicted.column("output_label").label(1) == "low");
}

TEST_CASE("an imputer fills in missing cells") {
  const Table cases = parse_table({"cases", "X[0],X[1],X[2],X[3]\n1,,2,3\n"});
  CHECK(predict(load_onnx(exported("skl_imputer")), cases).column("variable[0]").number(0) == near(3.582299, 1e-6));
}

TEST_CASE("a loop is refused unless it runs through the whole sequence") {
  const auto with_limit = [](Element element, double limit) {
    Document document = onnx::decode(read_bytes(exported("keras_gru")), {});
    auto& loop = *std::ranges::find(document.body.nodes, "Loop", &onnx::Node::op);
    const auto step =
        std::make_shared<onnx::Body>(*std::get<std::shared_ptr<const onnx::Body>>(loop.attributes["body"]));
    loop.attributes["body"] = step;
    for (onnx::Body* body : {&document.body, step.get()}) {
      for (auto& [name, array] : body->initializers) {
        if (array.element == element && array.numbers == Numbers{7}) array.numbers = {limit};
      }
    }
    return onnx::to_model(document);
  };
  // The count of trips is an integer, and the bound in the condition a float.
  CHECK_ERROR(with_limit(Element::integer, 5), "only a loop that reads each step");
  CHECK_ERROR(with_limit(Element::float32, 5), "only a loop that reads each step");
  CHECK(run(with_limit(Element::integer, 1e18)) == run(load_onnx(exported("keras_gru"))));
}

TEST_CASE("the error function is as precise as its type, far into the tails") {
  Numbers x;
  for (int n = -600; n < 900; ++n) x.push_back(n / 100.0);
  for (const auto& [element, tolerance] : {std::pair(Element::float32, 3e-5), {Element::float64, 1e-13}}) {
    const Numbers found = evaluate(net({{"Erfc", {"x"}, {"y"}}}, {}, element).outputs()[0], {{{"x", x}}});
    Numbers ratios;
    for (std::size_t n = 0; n < x.size(); ++n) ratios.push_back(found[n] / std::erfc(x[n]) - 1);
    CHECK(difference(ratios, Numbers(x.size(), 0)) < tolerance);
  }
}

TEST_CASE("the constants of scalers, normalisations and activations are no weights") {
  using Sizes = std::vector<std::size_t>;
  CHECK(sizes_of_weights(load_onnx(exported("skl_std_mlp"))) == Sizes{1, 5, 5, 6, 24, 30});
  CHECK(sizes_of_weights(load_onnx(exported("skl_minmax"))) == Sizes{1, 3, 3, 12});
  CHECK(sizes_of_weights(load_onnx(exported("skl_double"))) == Sizes{2, 8});
  CHECK(sizes_of_weights(load_onnx(exported("skl_text_classes"))) == Sizes{3, 12});
  CHECK(sizes_of_weights(load_onnx(exported("keras_normalised"))) == Sizes{2, 3, 3, 3, 6, 12});

  const Array pair{.sizes = {2}, .numbers = {1, 2}};
  const Model model = net({{"MatMul", {"x", "w"}, {"a"}},
                           {"Sub", {"a", "mean"}, {"b"}},
                           {"Sqrt", {"variance"}, {"deviation"}},
                           {"Div", {"b", "deviation"}, {"c"}},
                           {"Mul", {"c", "gain"}, {"d"}},
                           {"Mul", {"d", "const:0"}, {"e"}},
                           {"Tanh", {"e"}, {"f"}},
                           {"Mul", {"f", "unit"}, {"g"}},
                           {"Add", {"g", "origin"}, {"y"}}},
                          {{"w", {.sizes = {2, 2}, .numbers = {1, 2, 3, 4}}},
                           {"mean", pair},
                           {"variance", pair},
                           {"gain", pair},
                           {"unit", pair},
                           {"origin", pair},
                           {"const:0", {.sizes = {1}, .numbers = {0.5}}}});
  CHECK(std::ranges::is_permutation(model.graph.weights("*"), Names{"w", "gain"}));
}

}  // namespace weft::test
