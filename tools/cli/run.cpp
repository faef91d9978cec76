#include "run.hpp"

#include <fmt/core.h>

#include "weft/models/formats/weft_file.hpp"
#include "weft/models/io/files.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

fs::path early_model(const fs::path& output) { return fs::path(output).replace_extension("interrupted.weft"); }

/// A run that starts afresh must not write over the checkpoint of one that was meant to be resumed.
fs::path checkpoint_for(const SaveOptions& options) {
  require_writable(options.output);
  fs::path path = options.output + ".checkpoint";
  if (!options.resume) set_aside(path, note);
  return path;
}

}  // namespace

Run::Run(const SaveOptions& options, const Invocation& invocation)
    : options_(options),
      invocation_(invocation),
      checkpoint_(checkpoint_for(options), options.resume, options.checkpoint_seconds) {
  on_signal_.emplace([this] { return interrupt(); });
}

void Run::check_outputs(std::vector<fs::path> inputs, std::vector<Output> more) const {
  more.insert(more.end(),
              {{options_.output, ".weft"}, {options_.report, ".html"}, {early_model(options_.output), ".weft"}});
  for (const auto& [path, extension] : more) {
    check_output(path, extension, inputs);
    inputs.push_back(path);
  }
}

RunOptions Run::options(const ExecutorOptions& executor, bool can_end_early) {
  can_end_early_ = can_end_early;
  const auto on_progress = [this](const Progress& p) {
    status.show(fmt::format("stage {}: epoch {} of {}, loss {}", p.stage, p.epoch, p.epochs, brief(p.loss)),
                static_cast<double>(p.epoch) / static_cast<double>(p.epochs), p.seconds);
    return !(is_stopping_ && can_end_early_);
  };
  return {.executor = executor, .on_progress = on_progress, .checkpoint = &checkpoint_, .shows_weights = false};
}

void Run::save(const Model& model, const PageMaker& make_report) {
  status.clear();
  if (!is_stopping_) model.confirm_plants();
  std::unique_lock lock(saving_);
  if (is_stopping_ && can_end_early_) {
    weft::save(model, early_model(options_.output));
    note(fmt::format("the model as it stands is in {}", early_model(options_.output).string()));
    lock.unlock();
    has_ended_early_.release();
    on_signal_.reset();  // which waits for the end of the process
  }
  weft::save(model, options_.output);
  is_saved_ = true;
  if (!checkpoint_.discard()) note("the checkpoint is of another model, data or settings, so this run started afresh");
  lock.unlock();
  write_report(options_.report, options_.output, invocation_, [&](const ReportOptions& page) {
    std::string html = make_report(page);
    model.confirm_plants();
    return html;
  });
}

std::string Run::interrupt() {
  is_stopping_ = true;
  if (can_end_early_) std::ignore = has_ended_early_.try_acquire_for(std::chrono::milliseconds(400));

  saving_.lock();  // for good: no model is saved while the simulators are being ended
  if (is_saved_) return "interrupted after saving " + options_.output;
  checkpoint_.save();
  return "interrupted, and saved as far as it has got; to go on, give the same command with --resume";
}

}  // namespace weft::cli
