#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "shell.hpp"
#include "weft/graph/compile/print/c_source.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

constexpr const char* strict = "-pedantic -Wall -Wextra -Wconversion -Wshadow -Wdouble-promotion -Werror";

/// gcc, and clang if it is there.
std::vector<std::string> compilers() {
  std::vector<std::string> found{"gcc"};
  for (const char* name : {"clang-19", "clang"}) {
    if (found.size() == 1 && has_program(name)) found.emplace_back(name);
  }
  return found;
}

Numbers numbers_in(const std::string& lines) { return parse_table({"output", lines}).column("1").numbers(); }

const Table& mixed_columns() {
  static const Table table({{"a", Numbers{1e6, 2e6, 4e6, 3e6, 1e6}},
                            {"b", Numbers{3, 1, 2, 5, 4}},
                            {"kind", std::vector<std::string>{"x", "y", "x", "z", "y"}},
                            {"t", Numbers{1e-3, 3e-3, 2e-3, 5e-3, 1e-3}}});
  return table;
}

Model mixed_model(const std::function<Value(Value)>& body, const LearnerOptions& options = {}) {
  Learner learner(mixed_columns(), options);
  learner.column("t");
  learner.predicts("t", body(learner.columns("in", {"a", "b", "kind"})));
  return learner.result(Combine::mean);
}

/// What the exported model prints for the rows of `mixed_columns()`: each output, and then its Jacobian if it has one.
Numbers run_exported(const Model& model, const CExportOptions& options, const std::string& compiler) {
  const Shell shell;
  export_c(model, shell.folder / "m.c", options);
  const Numbers inputs = model.group("in").read(mixed_columns(), Rows::all(mixed_columns(), {}).rows);
  const bool steps = model.sequence.declared;
  shell.folder.write("main.c", fmt::format(R"~(#include <stdio.h>
    #include "m.h"
    int main(void) {{
      const double inputs[] = {{{}}};
      double results[1 + M_INPUTS];
      {}
      for (int row = 0; row < 5; ++row) {{
        {}inputs + row * M_INPUTS, results{});
        for (int n = 0; n < {}; ++n) printf("%.17g\n", results[n]);
      }}
      return m_self_test();
    }}
)~",
                                           fmt::join(inputs, ", "), steps ? "m_state state; m_reset(&state);" : "",
                                           steps ? "m_step(&state, " : "m_predict(",
                                           options.jacobian ? ", results + 1" : "", options.jacobian ? 6 : 1));
  const auto result = shell.run(fmt::format("{} -std=c99 {} m.c main.c -lm && ./a.out", compiler, strict));
  REQUIRE_MESSAGE(result.status == 0, result.err);
  return numbers_in(result.out);
}

Value every_function(const Value& x) {
  const Value h = dense(x, 5);
  return dense(concat({sin(h), cos(1e7 * h), atan(h), softplus(h), softmax(h), sqrt(abs(h)), pow(abs(h), h), relu(h),
                       sigmoid(h), where(h < 0, exp(h), tanh(h))}),
               1);
}

Value every_loop(const Value& x) {
  const Value first = lstm(x, 3);
  return dense(concat({gru(first, 9), taps(first, 2), prev(x, 3, 0.5)}), 1);
}

}  // namespace

TEST_CASE("exported C takes and gives the user's units, and matches predict") {
  const std::vector<std::string> found = compilers();
  const std::vector<std::pair<Model, double>> models{
      {mixed_model([](auto x) { return dense(tanh(dense(x, 20)), 1); }, {.graph = {.members = 3}}), 1e-8},
      {mixed_model(every_function, {.graph = float64}), 1e-10},
      {mixed_model(every_loop, {.sequence = true}), 1e-8}};
  for (const auto& [model, tolerance] : models) {
    const Numbers expected = predict(model, mixed_columns()).column("t").numbers();
    CHECK(difference(run_exported(model, {}, found.front() + " -O2"), expected) < tolerance);
    CHECK(difference(run_exported(model, {.lanes = 1}, found.back() + " -O1"), expected) < tolerance);
    CHECK(difference(run_exported(model, {.lanes = 4}, found.back()), expected) < tolerance);
    CHECK(difference(
              run_exported(model, {.lanes = 8},
                           found.front() + " -DWEFT_PLAIN_C -fsanitize=address,undefined -fno-sanitize-recover=all"),
              expected) < tolerance);
  }
}

TEST_CASE("an exported Jacobian agrees with finite differences, in a loop too") {
  for (const bool steps : {false, true}) {
    const Model model = mixed_model([&](auto x) { return dense(steps ? gru(x, 3) : tanh(dense(x, 3)), 1); },
                                    {.graph = float64, .sequence = steps});
    const Numbers results = run_exported(model, {.jacobian = true}, "gcc");
    const auto last_prediction = [&](double shift) {
      Numbers b = mixed_columns().column("b").numbers();
      b.back() += shift;
      return predict(model, Table({mixed_columns().column("a"), {"b", b}, mixed_columns().column("kind")}))
          .column("t")
          .number(4);
    };
    CHECK(results.at(4 * 6 + 2) == near((last_prediction(1e-5) - last_prediction(-1e-5)) / 2e-5, 1e-6));
  }
}

TEST_CASE("the self-test notices a changed weight") {
  const Shell shell;
  export_c(mixed_model([](auto x) { return 0.8125 * x.graph().parameter("w", 1, 0.4375) * sum(x); }),
           shell.folder / "m.c");
  shell.folder.write("main.c", "#include \"m.h\"\nint main(void) { return m_self_test() != 0; }\n");
  CHECK(shell.run("gcc m.c main.c -lm && ./a.out").status == 0);
  CHECK(shell.run("sed -i 's/0.35546875f/0.5f/; s/0.4375f/0.5f/' m.c && gcc m.c main.c -lm && ./a.out").status == 1);
}

TEST_CASE("constants in C read back exactly") {
  const Shell shell;
  std::string checks;
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const double smallest = precision == Precision::float32 ? 0x1p-149 : 0x1p-1074;
    for (const double number : {1.0, -0.0, 0.1, 1e22, smallest, -std::numeric_limits<double>::infinity()}) {
      checks += fmt::format("differ |= bits((double){}) != {}u;\n", compile::c_literal(number, precision),
                            std::bit_cast<std::uint64_t>(round_to(precision, number)));
    }
  }
  shell.folder.write("c.c",
                     "#include <math.h>\n#include <stdint.h>\n#include <string.h>\n"
                     "static uint64_t bits(double x) { uint64_t b; memcpy(&b, &x, 8); return b; }\n"
                     "int main(void) { int differ = 0;\n" +
                         checks + "return differ; }\n");
  for (const std::string& compiler : compilers())
    CHECK(shell.run(fmt::format("{} -std=c99 {} c.c && ./a.out", compiler, strict)).status == 0);
}

TEST_CASE("awkward names stay text, and two models share one C++ program") {
  const std::vector<std::string> names{"int", "a-b", "a_b", "x*/y", "\"); ?\?/", "µ"};
  Table table({{"out", Numbers{0, 1}}});
  for (const std::string& name : names) table.add({name, Numbers{0, 1}});
  Learner learner(table);
  learner.column("out");
  learner.predicts("out", dense(learner.columns("in", names), 1));

  const Shell shell;
  for (const char* file : {"2nd-try.c", "int.c"}) export_c(learner.result(), shell.folder / file);
  shell.folder.write("main.cpp", R"~(#include <cstdio>
    #include "2nd-try.h"
    #include "int.h"
    static_assert(INT_IN_A_B == 1 && INT_IN_A_B_2 == 2 && MODEL_2ND_TRY_IN_INT == 0, "");
    int main() {
      for (auto name = int_input_names; *name != nullptr; ++name) std::puts(*name);
      return int_self_test() + model_2nd_try_self_test();
    }
)~");
  for (const std::string& compiler : compilers()) {
    const auto result = shell.run(
        fmt::format("{0} -std=c99 {1} -c *.c && {0} -std=c++11 {1} main.cpp *.o -lm && ./a.out", compiler, strict));
    CHECK_MESSAGE(result.status == 0, result.err);
    CHECK(result.out == fmt::format("{}\n", fmt::join(names, "\n")));
  }
}

}  // namespace weft::test
