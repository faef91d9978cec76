#include "weft/models/formats/c_export.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/args.h>
#include <fmt/format.h>

#include "weft/graph/compile/print/c_source.hpp"
#include "weft/graph/ir/random.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/graph/runtime/native.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/core/start_state.hpp"
#include "weft/models/io/files.hpp"
#include "weft/ops/ops.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;

constexpr std::string_view banner = "/* A model exported by Weft.";

constexpr const char* header_text = R"(/* A model exported by Weft. Inputs and outputs are in the units of its data. */
#ifndef {NAME}_WEFT_H
#define {NAME}_WEFT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* An input of NaN is missing. It is filled in as in training, or else the outputs are NaN. */

/* Positions in the input and the output, and their sizes. A text column has an element for each label. */
enum {{
{input_positions}  {NAME}_INPUTS
}};
enum {{
{output_positions}  {NAME}_OUTPUTS
}};
/* The columns' names in UTF-8, and then a null pointer. */
extern const char *const {name}_input_names[];
extern const char *const {name}_output_names[];

{interface}{about_jacobian}{signature};

/* Returns 0 if this build gives the results that Weft gave for a few rows. */
int {name}_self_test(void);

#ifdef __cplusplus
}}
#endif

#endif
)";

constexpr const char* recurrent_interface = R"({state_type}
/* Begins a record. Call it before the first step. */
void {name}_reset({name}_state *state);

/* Computes one row, and moves the state on. */
)";

constexpr const char* source_text = R"(/* A model exported by Weft. Its header says how to call it. */
#include "{header}"

#include <math.h>
#include <string.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(_M_FP_FAST) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "This code relies on IEEE arithmetic. Build it without -ffast-math, -funsafe-math-optimizations and their parts."
#endif
/* Clang has no macro for reassociation, but can be told to leave it. */
#if defined(__clang__) && __clang_major__ >= 13
#pragma clang fp reassociate(off)
#endif

#ifdef __GNUC__
#define ALIGNED __attribute__((aligned({alignment})))
#else
#define ALIGNED
#endif

{definitions}
const char *const {name}_input_names[] = {{{input_names}0}};
const char *const {name}_output_names[] = {{{output_names}0}};

{before}{signature} {{
{own_state}  const double *const input0 = input;
  double *const output0 = output;
{output1}{body}  (void)input0;
}}

int {name}_self_test(void) {{
  static const double inputs[] = {{{test_inputs}0.0}};
  static const double expected[] = {{{expected}}};
  static const double tolerances[] = {{{tolerances}}};
  double output[{NAME}_OUTPUTS];
{test_setup}  int failures = 0;
  for (int row = 0; row < {test_rows}; ++row) {{
    {test_call};
    for (int n = 0; n < {NAME}_OUTPUTS; ++n) {{
      const int at = row * {NAME}_OUTPUTS + n;
      failures += isfinite(expected[at]) ? !(fabs(output[n] - expected[at]) <= tolerances[at]) : isfinite(output[n]) != 0;
    }}
  }}
  return failures;
}}
)";

bool is_plain(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'); }

/// Runs of other characters become one underscore, since names with two are reserved.
std::string identifier(const std::string& text) {
  std::string name;
  for (const char letter : text) {
    if (is_plain(letter) || (!name.empty() && name.back() != '_')) name += is_plain(letter) ? letter : '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

std::string upper(const std::string& text) { return boost::to_upper_copy(text, std::locale::classic()); }

std::string positions(const std::string& prefix, const std::vector<std::string>& columns) {
  std::set<std::string> taken;
  std::string text;
  for (const std::string& column : columns) {
    const std::string stem = prefix + (identifier(column).empty() ? "COLUMN" : upper(identifier(column)));
    std::string name = stem;
    for (int n = 2; !taken.insert(name).second; ++n) name = fmt::format("{}_{}", stem, n);
    text += fmt::format("  {},\n", name);
  }
  return text;
}

std::string strings(const std::vector<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) {
    list += '"';
    for (const char letter : text) {
      const bool is_safe = is_plain(letter) || std::string_view(" _-+.,()[]=%").find(letter) != std::string_view::npos;
      list += is_safe ? std::string(1, letter) : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    }
    list += "\", ";
  }
  return list;
}

std::string literals(const Numbers& numbers) {
  std::string list;
  for (const double number : numbers) list += compile::c_literal(number, Precision::float64) + ", ";
  return list;
}

/// A few rows within the training range, with what the interpreter makes of them.
struct SelfTest {
  static constexpr std::size_t rows = 4;

  SelfTest(const Model& model, const RowFunction& function) {
    Random random(0);
    for (std::size_t row = 0; row < rows; ++row) {
      for (const Feature& feature : function.features) {
        const std::size_t label = random.below(feature.width());
        const double share = random.uniform();
        const double number =
            std::isfinite(feature.greatest - feature.least) ? std::lerp(feature.least, feature.greatest, share) : share;
        for (std::size_t n = 0; n < feature.width(); ++n)
          inputs.push_back(feature.labels.empty() ? number : (n == label ? 1 : 0));
      }
    }
    expected = evaluate(function.output, {{{"row", inputs}}, {rows}}, {.backend = Backend::interpreter});

    const double share = model.graph.options().precision == Precision::float32 ? 1e-3 : 1e-9;
    while (tolerances.size() < expected.size()) {
      for (const Prediction& prediction : model.predictions) {
        for (const Feature& f : model.group(prediction.group).features) {
          const double span = f.labels.empty() && std::isfinite(f.greatest - f.least) ? f.greatest - f.least : 1;
          for (std::size_t n = 0; n < f.width(); ++n) {
            const double value = expected[tolerances.size()];
            tolerances.push_back(share * (span + std::abs(value - (f.logarithmic ? 0 : f.origin))) +
                                 1e-14 * std::abs(value));
          }
        }
      }
    }
  }

  Numbers inputs;
  Numbers expected;
  Numbers tolerances;
};

Program program_of(const RowFunction& function, bool with_jacobian) {
  if (const Values calls = dependencies({function.output}, Kind::plant); !calls.empty())
    throw Error(fmt::format("the model calls the plant '{}', which cannot be exported", calls[0].op()->name));
  Program program{.outputs = {function.output}};
  if (!with_jacobian) return program;
  if (function.input.empty()) throw Error("the model has no inputs, so it has no Jacobian");
  std::vector<Arg> slopes;
  for (const Value& element : split(function.output, function.output.width()))
    slopes.emplace_back(grad(element, function.input));
  program.outputs.push_back(concat(slopes));
  return program;
}

}  // namespace

void export_c(const Model& model, const std::filesystem::path& path, const CExportOptions& options) {
  const std::filesystem::path header = std::filesystem::path(path).replace_extension(".h");
  if (path.extension() != ".c" || header.filename().string().find_first_of("\"'\\\n\r?") != std::string::npos)
    throw Error(fmt::format("'{}' cannot be the name of a C file", path.string()));
  std::string name = identifier(options.name.empty() ? path.stem().string() : options.name);
  if (name.empty() || name[0] <= '9') name = identifier("model_" + name);
  for (const std::filesystem::path& file : {path, header}) require_own_or_new(file, banner);
  require_exportable_warmup(model, options.warmup);

  const RowFunction function(model, options.warmup);
  const ExecutorOptions target{.lanes = options.lanes};
  const compile::CSource code(compile::make_image(program_of(function, options.jacobian), target));
  const SelfTest test(model, function);
  const bool is_recurrent = depends_on_time({function.output});
  const std::string state_type = fmt::format("typedef struct {{\n{}}} {}_state;\n", code.state_fields, name);

  fmt::dynamic_format_arg_store<fmt::format_context> parts;
  const auto set = [&](const char* key, const auto& value) { parts.push_back(fmt::arg(key, value)); };
  set("name", name);
  set("NAME", upper(name));
  set("header", header.filename().string());
  set("state_type", state_type);
  set("input_positions", positions(upper(name) + "_IN_", function.inputs));
  set("output_positions", positions(upper(name) + "_OUT_", function.outputs));
  set("input_names", strings(function.inputs));
  set("output_names", strings(function.outputs));
  set("alignment", vector_lanes(Precision::float32, target) * sizeof(float) + (options.lanes == 1 ? 4 : 0));
  set("definitions", code.definitions);
  set("body", code.body);
  set("test_rows", SelfTest::rows);
  set("test_inputs", literals(test.inputs));
  set("expected", literals(test.expected));
  set("tolerances", literals(test.tolerances));

  // The rest depends on whether there is a state, and a Jacobian.
  const auto fill = [&](const char* key, const std::string& text) { set(key, fmt::vformat(text, parts)); };
  const auto if_jacobian = [&](const char* text) { return std::string(options.jacobian ? text : ""); };
  fill("interface", is_recurrent ? recurrent_interface : "");
  fill("about_jacobian",
       if_jacobian("/* jacobian[i * {NAME}_INPUTS + j] becomes the derivative of output i by input j. */\n"));
  fill("signature", (is_recurrent ? "void {name}_step({name}_state *state, " : "void {name}_predict(") +
                        ("const double *input, double *output" + if_jacobian(", double *jacobian") + ")"));
  fill("before", is_recurrent ? "void {name}_reset({name}_state *state) {{ memset(state, 0, sizeof *state); }}\n\n"
                              : "{state_type}\n");
  fill("own_state", is_recurrent ? "" : "  {name}_state state[1];\n  memset(state, 0, sizeof state);\n");
  fill("output1", if_jacobian("  double *const output1 = jacobian;\n"));
  fill("test_setup", if_jacobian("  double jacobian[(int){NAME}_OUTPUTS * (int){NAME}_INPUTS];\n") +
                         (is_recurrent ? "  {name}_state state;\n  {name}_reset(&state);\n" : ""));
  fill("test_call", (is_recurrent ? "{name}_step(&state, " : "{name}_predict(") +
                        ("&inputs[row * {NAME}_INPUTS], output" + if_jacobian(", jacobian") + ")"));

  require_writable(header);
  write_atomically(path, fmt::vformat(source_text, parts));
  write_atomically(header, fmt::vformat(header_text, parts));
}

}  // namespace weft
