#include "weft/graph/runtime/native.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <exception>
#include <utility>

#include "weft/graph/compile/emit/arena.hpp"
#include "weft/graph/compile/passes.hpp"
#include "weft/graph/ir/cancel.hpp"
#include "weft/graph/runtime/denormals.hpp"
#include "weft/graph/runtime/jit.hpp"
#include "weft/graph/runtime/pages.hpp"
#include "weft/graph/runtime/parallel.hpp"

namespace weft::compile {
namespace {

/// What all clones of an executor share.
struct Compiled {
  explicit Compiled(Compilation compilation)
      : lowered(std::move(compilation.lowered)),
        code(MachineCode::of(compilation.llvm_ir)),
        prepare(code.function("prepare")),
        reset(code.function("reset")),
        run(code.function("run")) {}

  Lowered lowered;
  MachineCode code;
  NativeFunction prepare;
  NativeFunction reset;
  NativeFunction run;
};

/// One thread of a team. All must leave a cancelled run at the same barrier, or the rest would wait for ever, so the
/// leader alone looks at the flag, and names that barrier before it gets there.
struct TeamThread {
  static std::int32_t wait(void* context, std::int64_t /*request*/) noexcept {
    auto& self = *static_cast<TeamThread*>(context);
    ++self.barriers;
    if (self.is_leader && *self.stop) *self.last_barrier = self.barriers;
    wait_for_team();
    return self.barriers == *self.last_barrier ? cancelled_status : 0;
  }

  bool is_leader;
  const std::atomic<bool>* stop;
  std::atomic<Count>* last_barrier;
  Count barriers = 0;
};

class Native final : public Executor {
 public:
  Native(const Program& program, const Plan& plan, const ExecutorOptions& options)
      : Executor(program, plan),
        threads_(options.threads),
        poison_(options.poison_buffers),
        compiled_(std::make_shared<const Compiled>(run_passes({program, plan, target_for(options)}))),
        arena_(static_cast<std::size_t>(module().arena_bytes)) {
    for (std::size_t slot = 0; slot < bindings().size(); ++slot) write(slot, bindings()[slot].values);
  }

  [[nodiscard]] std::unique_ptr<Executor> clone() const override { return std::make_unique<Native>(*this); }

  void read(std::size_t slot, std::span<double> values) const override {
    const Binding& binding = bindings().at(slot);
    binding.read(arena_.data() + location(binding), values);
  }

  void write(std::size_t slot, std::span<const double> values) override {
    const Binding& binding = bindings().at(slot);
    binding.write(arena_.data() + location(binding), values);
    prepared_ = prepared_ && binding.is_state;
  }

  void run_records(const Ports& ports, const Order& order, std::size_t first, std::size_t count) override {
    const std::uint32_t* rows = order.rows.data() + (plan().longest == 1 ? first : 0);
    const std::atomic<bool>* stop = &CancelScope::flag();
    const auto take_part = [&](std::size_t thread, std::size_t threads, HostCall host, void* context) {
      const FlushDenormals flush;
      return compiled_->run(arena_.data(), ports.inputs.data(), ports.outputs.data(), rows, order.starts.data() + first,
                            static_cast<Count>(count), static_cast<Count>(thread), static_cast<Count>(threads), host,
                            context, stop);
    };
    prepare();
    if (compiled_->lowered.for_team) {
      std::atomic<Count> last_barrier = 0;
      run_as_team(threads_, [&](std::size_t thread, std::size_t threads) {
        TeamThread self{thread == 0, stop, &last_barrier};
        take_part(thread, threads, TeamThread::wait, &self);
      });
      if (last_barrier != 0) throw Cancelled();
    } else if (const std::int32_t status = take_part(0, 1, call_plant, this); status != 0) {
      if (status == cancelled_status) throw Cancelled();
      std::rethrow_exception(plant_failure_);
    }
    if (poison_) check_guards(arena_, module());
  }

  /// Changing the processor's mode would take longer than a small net does. The code flushes its own state instead.
  void run_step(const Ports& ports) override {
    prepare();
    if (compiled_->run(arena_.data(), ports.inputs.data(), ports.outputs.data(), nullptr, nullptr, 1, 0, 1, call_plant,
                       this, nullptr) != 0) {
      std::rethrow_exception(plant_failure_);
    }
    if (poison_) check_guards(arena_, module());
  }

  void reset() override { call_bare(compiled_->reset); }

  Image image() {
    prepare();
    return {module(), {arena_.begin(), arena_.end()}};
  }

 private:
  [[nodiscard]] const Module& module() const { return compiled_->lowered.module; }
  [[nodiscard]] const std::vector<Binding>& bindings() const { return compiled_->lowered.bindings; }

  [[nodiscard]] Count location(const Binding& binding) const { return module().buffers[binding.view.tensor].location; }

  void call_bare(NativeFunction function) {
    function(arena_.data(), nullptr, nullptr, nullptr, nullptr, 0, 0, 1, nullptr, nullptr, nullptr);
  }

  void prepare() {
    if (poison_) {
      std::fill(arena_.begin() + module().temporaries_begin, arena_.end(), std::byte{0xff});
      set_guards(arena_, module());
    }
    if (prepared_) return;
    const FlushDenormals flush;
    call_bare(compiled_->prepare);
    prepared_ = true;
  }

  /// Exceptions cannot unwind through generated code, so they wait here until it has returned.
  static std::int32_t call_plant(void* context, std::int64_t request) noexcept {
    auto& self = *static_cast<Native*>(context);
    try {
      throw_if_cancelled();
      const KeepDenormals keep;
      self.simulate(self.compiled_->lowered.plant_calls[static_cast<std::size_t>(request)]);
      return 0;
    } catch (...) {
      self.plant_failure_ = std::current_exception();
      return 1;
    }
  }

  std::span<double> doubles(BufferId id) {
    const Buffer& buffer = module().buffers[id];
    return {reinterpret_cast<double*>(arena_.data() + buffer.location), static_cast<std::size_t>(buffer.size)};
  }

  /// The plant sees real rows only. Padding gets a copy of a real outcome.
  void simulate(const PlantCall& call) {
    const std::span<double> actions = doubles(call.actions);
    const std::span<double> outcomes = doubles(call.outcomes);
    if (!call.mask) return call.plant->simulate(actions, outcomes);

    const std::span<const double> live = doubles(*call.mask);
    const std::size_t action_width = actions.size() / live.size();
    const std::size_t outcome_width = outcomes.size() / live.size();
    const auto move_row = [](std::span<double> rows, std::size_t width, std::size_t from, std::size_t to) {
      std::memmove(&rows[to * width], &rows[from * width], width * sizeof(double));
    };
    std::size_t real = 0;
    for (std::size_t row = 0; row < live.size(); ++row) {
      if (live[row] != 0) move_row(actions, action_width, row, real++);
    }
    call.plant->simulate(actions.first(real * action_width), outcomes.first(real * outcome_width));
    for (std::size_t row = live.size(); row-- > 0;) move_row(outcomes, outcome_width, live[row] != 0 ? --real : 0, row);
  }

  std::size_t threads_;
  bool poison_;
  std::shared_ptr<const Compiled> compiled_;
  std::vector<std::byte, PageAllocator<std::byte>> arena_;
  bool prepared_ = false;
  std::exception_ptr plant_failure_;
};

}  // namespace

Target target_for(const ExecutorOptions& options) {
  static const Target host = host_target();
  if (std::popcount(options.lanes) > 1 || options.lanes > 32) throw Error("lanes must be a power of two up to 32");
  return {.vector_bytes = options.lanes == 0 ? host.vector_bytes : static_cast<Count>(options.lanes * sizeof(float)),
          .registers = host.registers,
          .reuses_buffers = options.reuse_buffers,
          .guards_buffers = options.poison_buffers};
}

std::unique_ptr<Executor> make_native(const Program& program, const Plan& plan, const ExecutorOptions& options) {
  return std::make_unique<Native>(program, plan, options);
}

Image make_image(const Program& program, const ExecutorOptions& options) {
  return Native(completed(program), Plan::stream(), options).image();
}

}  // namespace weft::compile
