// ONNX files that are damaged, ask for too much, or keep their data elsewhere.

#include "weft/models/io/files.hpp"

#include <onnx.pb.h>

#include "support.hpp"
#include "weft/models/formats/onnx/import.hpp"
#include "weft/models/formats/onnx/onnx.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using onnx::Element;

/// y = w x, for w = (2, 3).
onnx::Document scaling() {
  return {{.inputs = {{"x", Element::float32, {{-1, "batch"}, {2}}}},
           .outputs = {{"y"}},
           .initializers = {{"w", {Element::float32, {2}, {2, 3}}}},
           .nodes = {{"Mul", {"x", "w"}, {"y"}}}}};
}

std::string with_external_data(const std::string& location, const std::string& offset) {
  ::onnx::ModelProto model;
  model.ParseFromString(onnx::encode(scaling()));
  auto& tensor = *model.mutable_graph()->mutable_initializer(0);
  tensor.clear_float_data();
  tensor.set_data_location(::onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair("location", location), {"offset", offset}}) {
    auto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return model.SerializeAsString();
}

}  // namespace

TEST_CASE("external data is read from a plain file beside the model, and from nowhere else") {
  const Folder folder;
  const std::string five_and_minus_two("skip\x00\x00\xa0\x40\x00\x00\x00\xc0", 12);
  std::filesystem::create_directory(folder / "model");
  folder.write("model/m.onnx.data", five_and_minus_two);
  std::filesystem::create_symlink(folder.write("other", five_and_minus_two), folder / "model/link");
  const auto loaded = [&](const std::string& location, const std::string& offset = "4") {
    return load_onnx(folder.write("model/m.onnx", with_external_data(location, offset)));
  };

  CHECK(loaded("m.onnx.data").graph.variable("w").values == Numbers{5, -2});
  for (const std::string& location : {(folder / "other").string(), {"../other"}, {"link"}, {".."}, {"absent"}, {}}) {
    CHECK_ERROR(loaded(location), "not a plain file in the model's own folder");
  }
  for (const char* offset : {"5", "-4", "four", "99999999999999999999"}) {
    CHECK_ERROR(loaded("m.onnx.data", offset), "does not hold its 8 bytes");
  }
}

TEST_CASE("a tensor whose numbers do not fill its shape is refused") {
  onnx::Document document = scaling();
  for (const auto& [size, why] : {std::pair<std::int64_t, const char*>(3, "tensor 'w': its shape needs 3 numbers"),
                                  {-2, "negative"},
                                  {std::int64_t{1} << 40, "more than 4194304 elements"}}) {
    document.body.initializers["w"].sizes = {size};
    CHECK_ERROR(onnx::decode(onnx::encode(document), {}), why);
  }
}

TEST_CASE("a small ONNX file cannot ask for much memory") {
  const auto filled = [](double size, std::size_t copies) {
    onnx::Document document = scaling();
    document.body.initializers["sizes"] = {Element::integer, {2}, {size, size}};
    document.body.nodes.push_back({"ConstantOfShape", {"sizes"}, {"zeros"}});
    document.body.nodes.push_back({"Concat", onnx::Names(copies, "zeros"), {"more"}, {{"axis", 0}}});
    return onnx::to_model(document);
  };
  CHECK_ERROR(filled(1e6, 1), "more than 4194304 elements");
  CHECK_ERROR(filled(100, 10'000), "more than 67108864 numbers");
}

TEST_CASE("an ONNX file that is cut short or has a byte changed loads, or is refused") {
  const Folder folder;
  Random random(1);
  Learner learner(Table({{"u", random_numbers(random, 5)}, {"y", random_numbers(random, 5)}}), {.sequence = true});
  learner.column("y");
  learner.predicts("y", dense(prev(learner.column("u"), 2), 1));
  save_onnx(learner.result(), folder / "m.onnx");
  const std::string whole = read_bytes(folder / "m.onnx");

  CHECK_ERROR(load_onnx(folder.write("cut.onnx", whole.substr(0, whole.size() / 2))), "cut.onnx': it is damaged");
  CHECK_ERROR(load_onnx(folder.write("empty.onnx", "")), "not an ONNX file");
  std::size_t refused = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
    try {
      onnx::to_model(onnx::decode(changed, {}));
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > whole.size() / 2);
}

}  // namespace weft::test
