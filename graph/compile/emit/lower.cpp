#include "weft/graph/compile/emit/lower.hpp"

#include <algorithm>
#include <map>

#include "weft/graph/compile/emit/kernels.hpp"
#include "weft/graph/compile/emit/math.hpp"

namespace weft::compile {
namespace {

/// Writes the loops over batches, windows, blocks and steps, and the scheduled kernels inside them.
class Lowering {
 public:
  Lowering(TaskGraph graph, const Schedule& schedule, const Plan& plan, const Geometry& geometry)
      : graph_(std::move(graph)), plan_(plan), geometry_(geometry), schedule_(schedule) {
    for (const Tensor& tensor : graph_.tensors) {
      const bool persists = !tensor.producer || tensor.is_invariant || tensor.is_delay_line();
      const Count steps = tensor.keeps_steps ? tensor.steps_before + geometry.window + tensor.steps_after : 1;
      add_buffer({tensor.scalar, persists ? Memory::persistent : Memory::temporary, tensor.size * steps});
    }
    result_.module.mapping = geometry.mapping;
  }

  Lowered run() && {
    geometry_.mapping == Mapping::cpu ? write_for_cpu() : write_for_gpu();
    result_.bindings = std::move(graph_.bindings);
    return std::move(result_);
  }

 private:
  void write_for_cpu() {
    const bool calls_plant = std::ranges::any_of(graph_.tasks, &Task::is<PlantTask>);
    result_.for_team = !plan_.streaming && !calls_plant && is_worth_sharing(graph_, schedule_, geometry_);
    const BufferId elapsed = add_buffer({Scalar::i64, Memory::persistent, 1});
    function("prepare", [&](Emitter& e) { emit_part(e, Region::Part::setup); });
    function("reset", [&](Emitter& e) {
      begin_record(e);
      e.builder.store(elapsed, 0, e.builder.reg(0));
    });
    function("run", [&](Emitter& e) {
      e.in_team = result_.for_team;
      if (!plan_.streaming) return emit_batches(e);
      e.frame.elapsed = e.builder.load(elapsed, 0);
      e.frame.data_row = [](Index) { return Index(0); };
      emit_window(e, 1, [](Index) {});
      e.builder.store(elapsed, 0, e.builder.reg(e.frame.elapsed + 1));
    });
  }

  /// Only the state outlasts a launch, which therefore fetches the bindings, does all the work, and puts them back.
  void write_for_gpu() {
    result_.for_team = geometry_.mapping == Mapping::block;
    result_.module.threads = result_.for_team ? geometry_.block_threads : warp_threads;
    for (Buffer& buffer : result_.module.buffers) buffer.space = result_.for_team ? Space::shared : Space::registers;
    std::map<BufferId, BufferId> homes;  // by working copy
    for (Binding& binding : graph_.bindings) {
      const BufferId working = binding.view.tensor;
      move_to_state(binding);
      if (binding.view.tensor != working) homes[working] = binding.view.tensor;
    }

    function("run", [&](Emitter& e) {
      const auto copy = [&](BufferId from, BufferId to) {
        e.spread(result_.module.buffers[from].size, [&](Index n) { e.builder.store(to, n, e.builder.load(from, n)); });
      };
      e.in_team = result_.for_team;
      for (const auto& [working, home] : homes) copy(home, working);
      wait_for_team(e);
      emit_part(e, Region::Part::setup);
      begin_record(e);
      emit_batches(e);
      for (const Task& task : graph_.tasks) {
        if (task.updates_variable() && homes.contains(task.out.tensor)) copy(task.out.tensor, homes[task.out.tensor]);
      }
    });
  }

  /// Gives a binding a buffer in the state, with a copy for each member. An optimiser's memory is used only once for
  /// each update, so it leaves the fastest space to the weights: a block works on it in the state, and a thread in
  /// shared memory.
  void move_to_state(Binding& binding) {
    Module& module = result_.module;
    Buffer& working = module.buffers[binding.view.tensor];
    // With an odd number of warps, the host does not find all of a member's elements in one set of its cache.
    const Count copies = geometry_.mapping == Mapping::thread ? geometry_.ensemble | warp_threads : geometry_.ensemble;
    const Buffer home{working.scalar, Memory::persistent, working.size, 0, Space::state, copies};
    const bool is_memory = binding.is_state && working.size > 1;
    if (is_memory && geometry_.mapping == Mapping::block) {
      working = home;
    } else {
      if (is_memory) {
        working.space = Space::shared;
        working.copies = module.threads;
      }
      binding.view.tensor = add_buffer(home);
    }
    for (const Dim dim : all_dims) binding.view.stride[dim] *= module.element_stride(home);
    binding.view.stride[Dim::member] = module.copy_stride(home);
    binding.extent[Dim::member] = geometry_.ensemble;
  }

  BufferId add_buffer(const Buffer& buffer) {
    result_.module.buffers.push_back(buffer);
    return result_.module.buffers.size() - 1;
  }

  void function(const std::string& name, const std::function<void(Emitter&)>& body) {
    Builder builder(result_.module, name);
    Emitter emitter{builder, graph_, geometry_, {}};
    body(emitter);
    builder.finish();
  }

  static Index parts_of(Builder& b, Index total, Count part) {
    if (total.is_constant()) return ceil_div(total.constant, part);
    return part == 1 ? total : b.reg(total + (part - 1)) / b.reg(part);
  }

  static Index smaller(Builder& b, Index x, Index y) {
    return x.is_constant() && y.is_constant() ? Index(std::min(x.constant, y.constant)) : at_most(b.reg(x), b.reg(y));
  }

  /// Once in each turn of a loop. A team is cancelled at its barriers instead, and a GPU between launches.
  void poll(Emitter& e, Index turn) const {
    if (!turn.is_constant() && geometry_.mapping == Mapping::cpu && !e.in_team) e.builder.poll();
  }

  /// A poll in each step slows some small loops by a twentieth, and a short sweep ends soon enough without.
  [[nodiscard]] bool is_long_sweep(const Region& region) const {
    constexpr Count most_unpolled_work = 4'000'000;
    Count work = 0;
    for (const Kernel& kernel : region.kernels) work += work_of(graph_, kernel);
    return work * geometry_.window > most_unpolled_work;
  }

  void emit_batches(Emitter& e) {
    Builder& b = e.builder;
    constexpr Count lookahead = 8;  // rows
    const auto batch = static_cast<Count>(plan_.batch);
    const Index records = b.argument(Argument::records);
    const BufferId rows = add_buffer({Scalar::i32, Memory::order_rows});
    const BufferId starts = add_buffer({Scalar::i32, Memory::order_starts});
    const auto entry = [&](BufferId list, Index at) { return Index(b.convert(b.load(list, at), Scalar::i64)); };
    const auto length = [&](Index record) { return entry(starts, record + 1) - entry(starts, record); };

    b.loop(parts_of(b, records, batch), [&](Index batch_number) {
      poll(e, batch_number);
      const Index first = batch_number * batch;
      const Index size = plan_.ragged ? smaller(b, records - first, batch) : batch;
      // Padding repeats the batch's last record, and each record's last step, so that it always reads real data.
      const auto clamped = [&](Index x, Index count) { return geometry_.masked ? smaller(b, x, count - 1) : x; };
      const auto enter_block = [&](Index block) {
        const auto record = [=, this](Index row) { return first + clamped(block * geometry_.rows + row, size); };
        const auto position = [&e] { return e.frame.elapsed + e.frame.step; };
        e.frame.data_row = [=, this](Index row) {
          if (plan_.longest == 1) return entry(rows, record(row));
          return entry(rows, entry(starts, record(row)) + clamped(position(), length(record(row))));
        };
        if (geometry_.rows >= lookahead) {
          e.frame.upcoming_row = [=, this, &e, &b](Index row) {
            if (plan_.longest > 1) return e.frame.data_row(row) + 1;
            return entry(rows, smaller(b, first + block * geometry_.rows + row + lookahead, records - 1));
          };
        }
        if (!geometry_.masked) return;
        e.frame.exists = [=, this, &b](Index row) {
          const Reg in_batch = b.reg(block * geometry_.rows + row) < b.reg(size);
          if (plan_.longest == 1) return in_batch;
          return b.reg(position()) < select(in_batch, b.reg(length(record(row))), b.reg(0));
        };
      };

      Index longest = 1;
      if (plan_.longest > 1) {
        const Reg most = b.local(b.reg(0));
        b.loop(plan_.ragged ? size : 1, [&](Index n) { b.set(most, at_least(b.get(most), b.reg(length(first + n)))); });
        longest = b.get(most);
      }
      if (plan_.carries_state()) begin_record(e);
      b.loop(plan_.carries_state() ? parts_of(b, longest, geometry_.window) : 1, [&](Index window) {
        poll(e, window);
        e.frame.elapsed = window * geometry_.window;
        e.frame.steps = geometry_.window == 1 ? 1 : smaller(b, longest - e.frame.elapsed, geometry_.window);
        emit_window(e, geometry_.blocks == 1 ? 1 : parts_of(b, size, geometry_.rows), enter_block);
      });
    });
  }

  void emit_window(Emitter& e, Index blocks, const std::function<void(Index)>& enter_block) {
    emit_part(e, Region::Part::prologue);
    for (const Task& task : graph_.tasks) {
      if (task.accumulates() && !overlap(task.axes, Axes::row)) clear(e, task.out.tensor, 0, 1);
    }
    e.builder.loop(blocks, [&](Index block) {
      poll(e, block);
      enter_block(block);
      emit_part(e, Region::Part::block);
    });
    emit_part(e, Region::Part::epilogue);

    if (!plan_.carries_state()) return;
    for (BufferId id = 0; id < graph_.tensors.size(); ++id) {
      const Index last_steps = e.frame.steps * graph_.tensors[id].size;
      for_each_vector(e, id, graph_.tensors[id].steps_before, [&](Index at, Count width) {
        const Reg state = e.builder.load(id, last_steps + at, width);
        e.builder.store(id, at, plan_.streaming ? flush_denormal(state) : state);
      });
    }
  }

  void begin_record(Emitter& e) const {
    for (BufferId id = 0; id < graph_.tensors.size(); ++id) clear(e, id, 0, graph_.tensors[id].steps_before);
  }

  /// Visits `steps` steps of a tensor, padding included.
  void for_each_vector(Emitter& e, BufferId tensor, Count steps, const std::function<void(Index, Count)>& body) const {
    const Count size = graph_.tensors[tensor].size;
    const Count width = std::min(geometry_.lanes, size & -size);
    const Count count = steps * size / width;
    if (count == 0) return;
    if (geometry_.mapping == Mapping::cpu) {
      e.alone([&] {
        if (count > 4) return e.builder.loop(count, [&](Index n) { body(n * width, width); });
        for (Count n = 0; n < count; ++n) body(n * width, width);
      });
    } else {
      // One thread takes an element through all the steps, since a step may be copied from a later one.
      e.spread(size, [&](Index n) { e.repeat(steps, [&](Index step) { body(step * size + n, 1); }); });
    }
    wait_for_team(e);
  }

  static void wait_for_team(Emitter& e) {
    if (e.in_team) e.builder.call_host(0);
  }

  void clear(Emitter& e, BufferId tensor, Index first_step, Count steps) const {
    const Tensor& t = graph_.tensors[tensor];
    for_each_vector(e, tensor, steps, [&](Index at, Count width) {
      e.builder.store(tensor, first_step * t.size + at, e.builder.constant({t.scalar, width}, 0));
    });
  }

  void emit_part(Emitter& e, Region::Part part) {
    for (const Region& region : schedule_) {
      if (region.part == part) emit_region(e, region);
    }
  }

  void emit_region(Emitter& e, const Region& region) {
    for (const Kernel& kernel : region.kernels) {
      for (const TaskId id : kernel) {
        const Task& task = graph_.tasks[id];
        if (task.is<OutputTask>()) continue;
        if (task.accumulates() && overlap(task.axes, Axes::row)) clear(e, task.out.tensor, 0, 1);
        clear(e, task.out.tensor, e.frame.steps, graph_.tensors[task.out.tensor].steps_after);
      }
    }
    e.builder.loop(region.time == Region::Time::once ? 1 : e.frame.steps, [&](Index n) {
      if (is_long_sweep(region)) poll(e, n);
      e.frame.step = region.time == Region::Time::backward ? e.frame.steps - 1 - n : n;
      for (const Kernel& kernel : region.kernels) {
        emit_kernel(e, kernel);
        wait_for_team(e);
        e.builder.forget_loads();
      }
    });
    e.frame.step = 0;
  }

  void emit_kernel(Emitter& e, const Kernel& kernel) {
    const Task& task = graph_.tasks[kernel[0]];
    const auto store_step = [&] { e.store(task.out, e.origin(), e.builder.reg(e.frame.elapsed + e.frame.step)); };
    const auto store_mask = [&](const Cursor& at, const Extents&) {
      e.store(task.out, at, e.frame.exists(at[Dim::row]));
    };
    const auto transfer = [&](Memory side, Count port) {
      emit_transfer(e, task, add_buffer({Scalar::f64, side, 0, port}));
    };
    const Overloaded emit{
        [&](const MapTask&) { emit_maps(e, kernel); },
        [&](const ContractTask&) { emit_contraction(e, task, std::span(kernel).subspan(1)); },
        [&](const TransposeTask&) { emit_transpose(e, task); },
        [&](const EmbedTask&) { emit_embedding(e, task); },
        [&](const InputTask& input) { transfer(Memory::input, input.port); },
        [&](const OutputTask& output) { transfer(Memory::output, output.port); },
        [&](const PlantTask& plant) { emit_plant(e, task, plant); },
        [&](const StepTask&) { e.alone(store_step); },
        [&](const MaskTask&) { e.share_tiles(task.extent, Extents(1), Dim::none, store_mask); },
    };
    std::visit(emit, task.payload);
  }

  void emit_plant(Emitter& e, const Task& task, const PlantTask& plant) {
    const Count rows = volume(task.extent) / task.extent[Dim::i];
    const auto exchange = [&](Count width, const std::function<void(BufferId, Index, const Cursor&)>& move) {
      const BufferId buffer = add_buffer({Scalar::f64, Memory::persistent, rows * width});
      Extents extent = task.extent;
      extent[Dim::i] = width;
      e.for_each_tile(e.origin(), extent, Extents(1), Dim::none, [&](const Cursor& at, const Extents&) {
        move(buffer, (at[Dim::row] * extent[Dim::member] + at[Dim::member]) * width + at[Dim::i], at);
      });
      return buffer;
    };
    const auto send = [&](const View& operand, Count width) {
      return exchange(width, [&](BufferId buffer, Index index, const Cursor& at) {
        e.builder.store(buffer, index, e.builder.convert(e.load(operand, at), Scalar::f64));
      });
    };

    const Count request = std::ssize(result_.plant_calls);
    PlantCall& call = result_.plant_calls.emplace_back();
    call = {.plant = plant.plant, .actions = send(task.in[0], plant.action_width)};
    if (task.in.size() > 1) call.mask = send(task.in[1], 1);
    e.builder.call_host(request);
    call.outcomes = exchange(task.extent[Dim::i], [&](BufferId buffer, Index index, const Cursor& at) {
      e.store(task.out, at, e.builder.load(buffer, index));
    });
  }

  TaskGraph graph_;
  const Plan& plan_;
  const Geometry& geometry_;
  const Schedule& schedule_;
  Lowered result_;
};

}  // namespace

Lowered lower(TaskGraph graph, const Schedule& schedule, const Plan& plan, const Geometry& geometry) {
  return Lowering(std::move(graph), schedule, plan, geometry).run();
}

}  // namespace weft::compile
