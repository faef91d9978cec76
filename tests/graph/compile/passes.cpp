#include "weft/graph/compile/passes.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include "support.hpp"
#include "weft/graph/runtime/dump.hpp"
#include "weft/ops/layers.hpp"
#include "weft/ops/ops.hpp"

namespace weft::test {
namespace {

using compile::Compilation;
using compile::Opcode;

/// Every program that any test compiles is verified after each pass.
[[maybe_unused]] const bool verifies = (compile::verify_all_passes(), true);

/// The training of a loop in time.
Program recurrent_training() {
  Graph g;
  const Value y = dense(elman(softplus(g.input("x", 3)), 5), 2);
  return {{y}, descend(differentiate(sse(y, g.input("target", 2))), Sgd{})};
}

constexpr Plan ragged_records{.batch = 9, .window = 4, .longest = 6, .ragged = true};

/// What the verifier of `name` says once `corrupt` has changed that pass's result.
std::string objection(const std::string& name, const std::function<void(Compilation&)>& corrupt) {
  Compilation compilation(completed(recurrent_training()), ragged_records, {});
  const compile::Pass& pass = run_passes_up_to(name, compilation);
  corrupt(compilation);
  try {
    pass.verify(compilation);
  } catch (const InternalError& error) {
    return error.what();
  }
  return {};
}

template <class Kind>
compile::Task& first_task(Compilation& c) {
  return *std::ranges::find_if(c.graph.tasks, &compile::Task::is<Kind>);
}

compile::Region& forward_sweep(Compilation& c) {
  return *std::ranges::find(c.schedule, compile::Region::Time::forward, &compile::Region::time);
}

std::vector<compile::Statement>& run_body(Compilation& c) { return c.lowered.module.functions.back().body; }

compile::Statement& first_statement(Compilation& c, Opcode opcode) {
  return *std::ranges::find(run_body(c), opcode, &compile::Statement::opcode);
}

}  // namespace

#define CHECK_OBJECTS(pass, corruption, part) CHECK_CONTAINS(objection(pass, [](Compilation& c) { corruption; }), part)

TEST_CASE("the verifiers of graphs and of the layout reject corrupted results") {
  CHECK_OBJECTS("expand", c.program.outputs[0] = softplus(c.program.outputs[0]), "is a formula");
  CHECK_OBJECTS("expand", c.program.outputs[0] = c.program.updates[0].next, "lacks rows or steps");
  CHECK_OBJECTS("expand", c.program.updates[0].next = c.program.outputs[0], "cannot update");
  CHECK_OBJECTS("simplify", c.program.outputs[0] = c.program.outputs[0] * -c.program.graph().constant(2), "not folded");
  CHECK_OBJECTS("layout", --c.geometry.rows, "do not make up a batch");
  CHECK_OBJECTS("layout", c.geometry.masked = false, "no mask");
  CHECK_OBJECTS("layout", c.geometry.lanes = 3, "no power of two");
  CHECK_OBJECTS("specialise", c.geometry.window = 1, "looks past the window");
  CHECK_OBJECTS("specialise", c.program = completed(recurrent_training()).expanded().simplified(), "sums over padding");
}

TEST_CASE("the verifiers of tasks and schedules reject corrupted results") {
  using namespace compile;
  CHECK_OBJECTS("tasks", first_task<ContractTask>(c).in[0].offset += 1000, "reads outside");
  CHECK_OBJECTS("tasks", first_task<ContractTask>(c).in[0].shift = -1, "reads outside");
  CHECK_OBJECTS("tasks", first_task<InputTask>(c).extent[Dim::row] += 1, "writes outside");
  CHECK_OBJECTS("tasks", first_task<MapTask>(c).in[0] = first_task<MapTask>(c).out, "precedes the writer");
  CHECK_OBJECTS("tasks", std::get<MapTask>(c.graph.tasks.back().payload).updates_variable = false, "does not own");
  for (const char* pass : {"schedule", "fuse"}) {
    CHECK_OBJECTS(pass, std::ranges::reverse(c.schedule), "out of order");
    CHECK_OBJECTS(pass, forward_sweep(c).kernels.pop_back(), "tasks run");
    CHECK_OBJECTS(pass, forward_sweep(c).kernels.push_back({0}), "runs twice");
    CHECK_OBJECTS(pass, std::ranges::reverse(forward_sweep(c).kernels), "is not ready");
    CHECK_OBJECTS(pass, forward_sweep(c).time = Region::Time::backward, "is not ready");
    CHECK_OBJECTS(pass, for (Tensor& tensor : c.graph.tensors) tensor.keeps_steps = false, "is not ready");
    CHECK_OBJECTS(pass, c.graph.tasks.back().in[0] = c.graph.tasks.back().out, "after its update");
  }
  CHECK_OBJECTS("fuse", ++c.graph.tasks.back().extent[Dim::i], "does not fit the loops");
}

TEST_CASE("the verifiers of loops, memory and LLVM IR reject corrupted results") {
  using namespace compile;
  CHECK_OBJECTS("loops", first_statement(c, Opcode::add).operands[0] = RegId(run_body(c).size() - 1), "not defined");
  CHECK_OBJECTS("loops", run_body(c).push_back(first_statement(c, Opcode::set)), "not defined");
  CHECK_OBJECTS("loops", first_statement(c, Opcode::add).type.lanes = 2, "wrong types");
  CHECK_OBJECTS("loops", first_statement(c, Opcode::store).buffer = c.lowered.module.buffers.size(), "does not fit");
  CHECK_OBJECTS("loops", for (Buffer& buffer : c.lowered.module.buffers) buffer.size = 0, "does not fit");
  CHECK_OBJECTS("loops", run_body(c).pop_back(), "has no end");
  CHECK_OBJECTS("loops", first_statement(c, Opcode::end) = {}, "ends the wrong loop");
  CHECK_OBJECTS("prune", run_body(c).push_back({.opcode = Opcode::constant}), "nothing reads");
  CHECK_OBJECTS("memory", c.lowered.module.buffers[0].location += 4, "misplaced");
  CHECK_OBJECTS("memory", c.lowered.module.arena_bytes /= 2, "misplaced");
  CHECK_OBJECTS("memory", c.lowered.module.buffers[1].location = 0, "overlap");
  const auto share_one_place = [](Compilation& c) {
    for (Buffer& buffer : c.lowered.module.buffers) {
      if (buffer.memory == Memory::temporary) buffer.location = c.lowered.module.temporaries_begin;
    }
  };
  CHECK_CONTAINS(objection("memory", share_one_place), "overlap");
  CHECK_OBJECTS("llvm", boost::replace_first(c.llvm_ir, "fmul", "mul"), "LLVM: ");
  CHECK_OBJECTS("llvm", boost::replace_first(c.llvm_ir, "[0, %enter", "[0, %exit"), "PHI node");
}

TEST_CASE("each pass can be dumped, for the CPU and for a GPU that is not there") {
  const Program program = recurrent_training();
  for (const std::string& pass : pass_names()) {
    for (const Backend backend : {Backend::compiler, Backend::cuda}) {
      CHECK_MESSAGE(dump_pass(program, ragged_records, pass, {backend}).ends_with('\n'), pass);
    }
  }
  CHECK_CONTAINS(dump_pass(program, ragged_records, "layout", {Backend::cuda}), "a block for each member");
  CHECK_CONTAINS(dump_pass(program, ragged_records, "schedule"), "block, backward in time:");
  CHECK_ERROR(dump_pass(program, {}, "shedule"), "has no pass 'shedule'; did you mean 'schedule'?");
  CHECK_ERROR(dump_pass({}, {}, "tasks"), "no outputs and no updates");
}

TEST_CASE("a dump calls each instruction by its own name") {
  Graph g;
  const Value x = g.input("x");
  const Program program{{where(x == 1, pow(atan(x), x), sqrt(abs(x)) <= x)}};
  for (const char* call : {"equal(", "atan(", "pow(", "abs(", "sqrt(", "less_equal(", "select("}) {
    CHECK_CONTAINS(dump_pass(program, {}, "tasks"), std::string("= ") + call);
  }
  for (const char* word : {"= sqrt r", "= copy_sign r", "= multiply_add r", "= pow r", "store b", "poll\n"}) {
    CHECK_CONTAINS(dump_pass(program, {}, "prune"), word);
  }
}

TEST_CASE("the padding of a short record adds nothing to a matrix's gradient, even if it overflows") {
  Graph g;
  const Value h = g.declare("h");
  g.define(h, matmul(g.parameter("w", {1, 1}, 1.0), square(prev(h))) + g.input("x"));
  const Data data{{{"x", {0, 1e30, 1, 0, 0, 0, 0}}}, {2, 5}};
  check_value(differentiate(h).at("w"), data, {1 + 3 + 7 + 15});
}

TEST_CASE("the padding of a table is masked in only one factor of a product") {
  Graph g;
  const Value total = sum_over(outer(g.input("a", 2), g.input("b", 3)), Axes::data);
  const Program program{.updates = {{g.parameter("total", {2, 3}), total}}};
  const auto masked_factors = [&](std::size_t longest) {
    const std::string text = dump_pass(program, {.batch = 4, .longest = longest, .ragged = true}, "specialise");
    return (text.size() - boost::replace_all_copy(text, "where", "").size()) / std::string("where").size();
  };
  CHECK(masked_factors(1) == 1);
  CHECK(masked_factors(2) == 2);
}

}  // namespace weft::test
