// The ops of ai.onnx.ml that scikit-learn's pipelines and linear models become, in terms of ONNX's others.

#include <cmath>

#include <fmt/core.h>

#include "weft/models/formats/onnx/importer.hpp"
#include "weft/ops/ops.hpp"

namespace weft::onnx {
namespace {

Tensor scalar(double number, Element element) { return Tensor::known({element, {}, {number}}); }

/// The first input, with a row's columns along its second axis.
const Tensor& features(const Call& call) {
  const Tensor& x = call.input(0);
  if (x.rank() != 2 || !is_float(x.element)) throw Error("its input must be a matrix of FLOAT or DOUBLE");
  return x;
}

/// A list of numbers that training leaves alone, or else `usual`.
Tensor setting(Call& call, const std::string& name, std::vector<double> usual = {}) {
  std::vector<double> numbers = call.attribute<std::vector<double>>(name).value_or(std::move(usual));
  if (numbers.empty()) Call::refuse_attribute(name);
  return Tensor::known({call.input(0).element, {std::ssize(numbers)}, std::move(numbers)});
}

/// The classes, from whichever of two attributes has them.
Tensor classes(Call& call, const std::string& as_integers) {
  if (auto texts = call.attribute<Names>("classlabels_strings")) return Tensor::known(text_array(std::move(*texts)));
  const Integers numbers = call.attribute<Integers>(as_integers).value_or(Integers());
  return Tensor::known({Element::integer, {std::ssize(numbers)}, {numbers.begin(), numbers.end()}});
}

Tensors scaler_op(Call& call) {
  const Tensor centred = call.apply("Sub", {features(call), setting(call, "offset")});
  return {call.apply("Mul", {centred, setting(call, "scale")})};
}

Tensors imputer_op(Call& call) {
  const Tensor& x = features(call);
  const Tensor fillings = setting(call, "imputed_value_floats");
  const double marker = call.number("replaced_value_float", 0);
  if (std::isnan(marker)) return {call.apply("Where", {call.apply("Equal", {x, x}), x, fillings})};
  return {call.apply("Where", {call.apply("Equal", {x, scalar(marker, x.element)}), fillings, x})};
}

Tensors normalizer_op(Call& call) {
  static const std::map<std::string, std::string> reductions{
      {"MAX", "ReduceMax"}, {"L1", "ReduceL1"}, {"L2", "ReduceL2"}};
  const auto reduction = reductions.find(call.attribute<std::string>("norm").value_or("MAX"));
  if (reduction == reductions.end()) Call::refuse_attribute("norm");
  const Tensor& x = features(call);
  Tensor size = call.apply(reduction->second, {x}, {{"axes", Integers{1}}});
  size.value = where(size.value == 0, 1, size.value);
  return {call.apply("Div", {x, size})};
}

/// The `count` outputs of a linear model.
Tensor linear(Call& call, std::int64_t count) {
  const Tensor& x = features(call);
  const auto weight = [&](const std::string& name, const Integers& sizes) {
    Tensor numbers = reshaped(setting(call, name), sizes);
    numbers.weight = fmt::format("{} of {}", name, call.node().outputs.empty() ? "" : call.node().outputs[0]);
    return numbers;
  };
  Tensors operands{x, weight("coefficients", {count, x.layout[1].size})};
  if (call.node().attributes.contains("intercepts")) operands.push_back(weight("intercepts", {count}));
  return call.apply("Gemm", operands, {{"transB", std::int64_t{1}}});
}

Tensors linear_regressor_op(Call& call) {
  call.require<std::string>("post_transform", "NONE");
  return {linear(call, call.integer("targets", 1))};
}

Tensors linear_classifier_op(Call& call) {
  static const std::map<std::string, std::string> transforms{
      {"NONE", "Identity"}, {"LOGISTIC", "Sigmoid"}, {"SOFTMAX", "Softmax"}};
  const auto transform = transforms.find(call.attribute<std::string>("post_transform").value_or("NONE"));
  if (transform == transforms.end()) Call::refuse_attribute("post_transform");
  call.ignore("multi_class");  // says how it was trained
  const Tensor labels = classes(call, "classlabels_ints");
  if (labels.numbers.size() < 2) throw Error("it needs two classes or more");
  const Tensor scores = linear(call, labels.layout[0].size);
  const Tensor best = call.apply("ArgMax", {scores}, {{"axis", std::int64_t{1}}, {"keepdims", std::int64_t{0}}});
  return {call.apply("Gather", {labels, best}), call.apply(transform->second, {scores})};
}

/// It gathers along the last axis, and always gives a matrix or more.
Tensors array_feature_extractor_op(Call& call) {
  const Tensor indices = call.apply("Reshape", {call.input(1), Tensor::known({Element::integer, {1}, {-1}})});
  Tensor chosen = call.apply("Gather", {call.input(0), indices}, {{"axis", std::int64_t{-1}}});
  if (chosen.rank() == 1) chosen.layout.insert(chosen.layout.begin(), Axis());
  return {chosen};
}

/// A map from each class to its score, which is the scores with names for their columns.
Tensors zip_map_op(Call& call) {
  Tensor scores = features(call);
  const Tensor keys = classes(call, "classlabels_int64s");
  if (keys.numbers.size() != width_of(scores.layout)) throw Error("its classes do not fit its input");
  Names names;
  for (const double key : keys.numbers) names.push_back(fmt::format("{}", static_cast<std::int64_t>(key)));
  scores.texts = keys.texts ? keys.texts : std::make_shared<const Names>(std::move(names));
  return {scores};
}

}  // namespace

OpTable ml_ops() {
  return {
      {"ai.onnx.ml.Scaler", scaler_op},
      {"ai.onnx.ml.Imputer", imputer_op},
      {"ai.onnx.ml.Normalizer", normalizer_op},
      {"ai.onnx.ml.LinearRegressor", linear_regressor_op},
      {"ai.onnx.ml.LinearClassifier", linear_classifier_op},
      {"ai.onnx.ml.ArrayFeatureExtractor", array_feature_extractor_op},
      {"ai.onnx.ml.ZipMap", zip_map_op},
  };
}

}  // namespace weft::onnx
