#include "run.hpp"

#include <fmt/core.h>

#include "input.hpp"
#include "weft/models/formats/weft_file.hpp"
#include "weft/models/io/files.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

fs::path early_model(const fs::path& output) { return fs::path(output).replace_extension("interrupted.weft"); }

/// A run that starts afresh must not write over the checkpoint of one that was meant to be resumed.
fs::path checkpoint_for(const Arguments& arguments) {
  require_writable(arguments.output);
  fs::path path = arguments.output + ".checkpoint";
  if (!arguments.resume) set_aside(path, note);
  return path;
}

}  // namespace

void confirm_plants(const Model& model) {
  for (const Plant& plant : model.plants) plant.confirm();
  if (model.inversion && model.inversion->plant) model.inversion->plant->confirm();
}

Run::Run(const Arguments& arguments)
    : arguments_(arguments), checkpoint_(checkpoint_for(arguments), arguments.resume, arguments.checkpoint_seconds) {
  on_signal_.emplace([this] { return interrupt(); });
}

void Run::check_outputs(std::vector<fs::path> inputs, std::vector<fs::path> more) const {
  more.insert(more.end(), {arguments_.output, arguments_.report, early_model(arguments_.output)});
  for (const fs::path& path : more) {
    if (path.empty()) continue;
    check_output(path, inputs);
    inputs.push_back(path);
  }
}

RunOptions Run::options(bool can_end_early) {
  can_end_early_ = can_end_early;
  const auto on_progress = [this](const Progress& p) {
    status.show(fmt::format("stage {}: epoch {} of {}, loss {}", p.stage, p.epoch, p.epochs, brief(p.loss)),
                static_cast<double>(p.epoch) / static_cast<double>(p.epochs), p.seconds);
    return !(is_stopping_ && can_end_early_);
  };
  return {.executor = executor_of(arguments_),
          .on_progress = on_progress,
          .checkpoint = &checkpoint_,
          .shows_weights = false};
}

void Run::save(const Model& model, const Table& data, std::size_t warmup, const HeldOut* held_out) {
  status.clear();
  if (!is_stopping_) confirm_plants(model);
  std::unique_lock lock(saving_);
  if (is_stopping_ && can_end_early_) {
    weft::save(model, early_model(arguments_.output));
    note(fmt::format("the model as it stands is in {}", early_model(arguments_.output).string()));
    lock.unlock();
    has_ended_early_.release();
    on_signal_.reset();  // which waits for the end of the process
  }
  weft::save(model, arguments_.output);
  is_saved_ = true;
  if (!checkpoint_.discard()) note("the checkpoint is of another model, data or settings, so this run started afresh");
  lock.unlock();
  write_report(arguments_, [&](ReportOptions page) {
    page.warmup = warmup;
    page.held_out = held_out;
    std::string html = weft::report(model, data, page);
    confirm_plants(model);
    return html;
  });
}

std::string Run::interrupt() {
  is_stopping_ = true;
  if (can_end_early_) std::ignore = has_ended_early_.try_acquire_for(std::chrono::milliseconds(400));

  saving_.lock();  // for good: no model is saved while the simulators are being ended
  if (is_saved_) return "interrupted after saving " + arguments_.output;
  checkpoint_.save();
  return "interrupted, and saved as far as it has got; to go on, give the same command with --resume";
}

}  // namespace weft::cli
