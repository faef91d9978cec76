#include "weft/models/train/solvers/batches.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

namespace weft {
namespace {

void append_record(Order& order, std::span<const std::uint32_t> rows) {
  order.rows.insert(order.rows.end(), rows.begin(), rows.end());
  order.starts.push_back(static_cast<std::uint32_t>(order.rows.size()));
}

}  // namespace

Order training_pieces(const Order& whole, const Stage& stage) {
  if (stage.segment == 0 && stage.burn_in == 0) return whole;
  Order pieces;
  for (std::size_t record = 0; record < whole.records(); ++record) {
    for (auto rest = std::span(whole.rows).subspan(whole.starts[record], whole.length(record)); !rest.empty();) {
      const std::size_t length = stage.segment == 0 ? rest.size() : std::min(stage.segment, rest.size());
      if (length > stage.burn_in) append_record(pieces, rest.first(length));
      rest = rest.subspan(length);
    }
  }
  if (pieces.records() == 0)
    throw SettingError("burn_in", fmt::format("burn_in = {} leaves no step to score", stage.burn_in));
  return pieces;
}

Batches::Batches(const Order& pieces, const Plan& plan, const Stage& stage, Random random)
    : pieces_(&pieces),
      batch_(plan.batch),
      batches_per_epoch_(stage.batches_per_epoch != 0 ? stage.batches_per_epoch
                                                      : (pieces.records() + batch_ - 1) / batch_),
      // Within a single batch, the order of the records changes nothing but rounding.
      shuffle_(stage.shuffle == Shuffle::records && batch_ == pieces.records() ? Shuffle::none : stage.shuffle),
      random_(random),
      order_(pieces) {}

void Batches::bind(const Executor& executor, const Ports& ports, const Data& data) {
  ports_ = ports;
  for (std::size_t port = 0; port < ports_.inputs.size(); ++port) {
    const Value& input = executor.inputs()[port];
    if (is_noise(input)) ports_.inputs[port] = noise_.emplace_back(data.inputs.at(input.name()).size()).data();
  }
}

void Batches::archive(Archive& state) {
  state(passes_, next_record_);
  if (!state.is_reading() || next_record_ == 0) return;
  --passes_;
  begin_pass();
}

void Batches::run_epoch(Executor& executor) {
  for (std::size_t left = batches_per_epoch_; left > 0;) {
    if (next_record_ == 0) begin_pass();
    const std::size_t records = std::min(left * batch_, order_.records() - next_record_);
    executor.run(ports_, order_, next_record_, records);
    next_record_ = (next_record_ + records) % order_.records();
    left -= (records + batch_ - 1) / batch_;
  }
}

void Batches::begin_pass() {
  const Random of_pass = random_.fork(passes_++);
  if (shuffle_ != Shuffle::none) shuffle(of_pass);
  for (std::size_t n = 0; n < noise_.size(); ++n) {
    Random random = of_pass.fork(n);
    for (double& number : noise_[n]) number = random.uniform(-1, 1);
  }
}

void Batches::shuffle(Random random) {
  if (pieces_->records() == pieces_->rows.size()) {
    order_.rows = pieces_->rows;
    return random.shuffle(std::span(order_.rows));
  }
  std::vector<std::size_t> records(pieces_->records());
  std::iota(records.begin(), records.end(), 0);
  random.shuffle(std::span(records));
  order_.rows.clear();
  order_.starts.resize(1);
  for (const std::size_t record : records) {
    const std::size_t length = pieces_->length(record);
    append_record(order_, std::span(pieces_->rows).subspan(pieces_->starts[record], length));
    if (shuffle_ == Shuffle::steps) random.shuffle(std::span(order_.rows).last(length));
  }
}

}  // namespace weft
