// ONNX's own test cases, one for each form of each op.

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "support.hpp"
#include "weft/models/formats/onnx/import.hpp"
#include "weft/models/io/files.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using namespace onnx;

const fs::path node_tests = "/usr/share/libonnx-testdata/data/node";

struct Reason {
  [[nodiscard]] bool fits(const std::string& refusal) const { return refusal.find(words) != std::string::npos; }

  const char* words;
  const char* kind;
};

constexpr std::array<Reason, 14> reasons{{
    {"which Weft does not import", "another op"},
    {"the element type", "another type"},
    {"is not a tensor", "another type"},
    {"integers cannot depend on the data", "another type"},
    {"in training mode", "training mode"},
    {"'training_mode'", "training mode"},
    {"is empty", "an empty tensor"},
    {"Slice 'y': axis 1", "an empty tensor"},
    {"must be one matrix", "another form"},
    {"several axes at once", "another form"},
    {"'batch_dims'", "another form"},
    {"Scan 'y'", "another form"},
    {"'select_last_index'", "another form"},
    {"only a loop that", "another form"},
}};

Array read_array(const fs::path& folder, const char* side, std::size_t index) {
  return decode_array(read_bytes(folder / "test_data_set_0" / fmt::format("{}_{}.pb", side, index)));
}

/// A case makes every operand an input. In a net, those unlike the first float one would be initializers.
std::vector<Array> split_off_data(const fs::path& folder, Body& body, bool is_recurrent) {
  std::vector<Array> data;
  const std::vector<Port> ports = std::exchange(body.inputs, {});
  for (std::size_t n = 0; n < ports.size(); ++n) {
    Array array = read_array(folder, "input", n);
    if (is_float(array.element) && (data.empty() || (!is_recurrent && array.sizes == data[0].sizes))) {
      body.inputs.push_back(ports[n]);
      data.push_back(std::move(array));
    } else {
      body.initializers[ports[n].name] = std::move(array);
    }
  }
  // A net needs an input, even if all that it does is arithmetic on constants.
  if (data.empty()) body.inputs.push_back({"unused", data.emplace_back(Array{.numbers = {0}}).element});
  return data;
}

/// The moments of a normalisation and the mask of a dropout serve a backward pass, which Weft derives for itself.
void drop_training_outputs(Body& body) {
  Node& node = body.nodes[0];
  if (body.nodes.size() > 1 || (node.op != "LayerNormalization" && node.op != "Dropout")) return;
  node.outputs.resize(1);
  body.outputs.resize(1);
}

/// Makes the whole input one row, so that results keep their order when an op moves the batch to another axis.
void take_as_one_row(Body& body, const Array& data) {
  Port& input = body.inputs[0];
  body.initializers["sizes"] = {Element::integer, {std::ssize(data.sizes)}, {data.sizes.begin(), data.sizes.end()}};
  body.nodes.insert(body.nodes.begin(), {"Reshape", {"row", "sizes"}, {input.name}});
  input = {"row", input.element, {{std::ssize(data.numbers)}}};
}

/// From [a, b, ...] to [b, a, ...].
Numbers with_axes_swapped(const Numbers& x, std::size_t a, std::size_t b) {
  const std::size_t width = x.size() / (a * b);
  Numbers result(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) result[((i / width) % b * a + i / width / b) * width + i % width] = x[i];
  return result;
}

void check_recurrent(const fs::path& folder, const Model& model, const Node& node, const Array& x) {
  const bool batch_first = node.attributes.contains("layout");
  const auto steps = static_cast<std::size_t>(x.sizes[batch_first ? 1 : 0]);
  const auto records = static_cast<std::size_t>(x.sizes[batch_first ? 0 : 1]);
  const auto by_record = [&](const Numbers& all) { return batch_first ? all : with_axes_swapped(all, steps, records); };
  const auto results = evaluate(
      model.outputs(), {{{model.groups[0].name, by_record(x.numbers)}}, std::vector(records, steps)}, interpreted);
  for (std::size_t n = 0; n < results.size(); ++n) {
    const Array expected = read_array(folder, "output", n);
    if (expected.sizes.size() == 4) {
      CHECK(difference(results[n], by_record(expected.numbers)) < 1e-5);
    } else {
      const Numbers by_step = with_axes_swapped(results[n], records, steps);
      CHECK(difference({by_step.end() - std::ssize(expected.numbers), by_step.end()}, expected.numbers) < 1e-5);
    }
  }
}

void check_rows(const fs::path& folder, const Model& model, const std::vector<Array>& inputs) {
  Data data;
  for (std::size_t n = 0; n < inputs.size(); ++n) data.inputs[model.groups[n].name] = inputs[n].numbers;
  for (std::size_t n = 0; n < model.predictions.size(); ++n) {
    const Numbers found = evaluate(model.predictions[n].value, data, interpreted);
    CHECK(difference(found, read_array(folder, "output", n).numbers) < 1e-5);
  }
}

/// Throws if the case is refused.
void check_case(const fs::path& folder) {
  CAPTURE(folder);
  Document document = decode(read_bytes(folder / "model.onnx"), folder);
  const Node node = document.body.nodes.at(0);
  const bool is_recurrent = std::set<std::string>{"RNN", "GRU", "LSTM"}.contains(node.op);
  const std::vector<Array> data = split_off_data(folder, document.body, is_recurrent);
  if (node.op == "Transpose" || node.op == "Expand") take_as_one_row(document.body, data.at(0));
  drop_training_outputs(document.body);
  const Model model = to_model(document);
  is_recurrent ? check_recurrent(folder, model, node, data[0]) : check_rows(folder, model, data);
}

}  // namespace

TEST_CASE("each of ONNX's node tests passes, or is refused for a known reason" *
          doctest::skip(!fs::exists(node_tests))) {
  std::map<std::string, std::size_t> counts;
  for (const fs::directory_entry& entry : fs::directory_iterator(node_tests)) {
    const std::string refusal = error_of([&] { check_case(entry.path()); });
    const auto* const reason = std::ranges::find_if(reasons, [&](const Reason& known) { return known.fits(refusal); });
    CHECK_MESSAGE((refusal.empty() || reason != reasons.end()), entry.path() << ": " << refusal);
    ++counts[reason == reasons.end() ? "passed" : reason->kind];
  }
  for (const auto& [kind, count] : counts) MESSAGE(kind << ": " << count);
  CHECK(counts["passed"] >= 363);
}

}  // namespace weft::test
