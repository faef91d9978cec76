#include "weft/models/train/stepper.hpp"

#include <algorithm>
#include <utility>

namespace weft {

Pass::Pass(const Program& program, const Plan& plan, const Data& data, const ExecutorOptions& options)
    : executor_(make_executor(program, plan, options)),
      ports_(executor_->bind(data)),
      total_slot_(executor_->find_slot(Tally::total_variable).value_or(0)),
      rows_slot_(executor_->find_slot(Tally::rows_variable).value_or(0)),
      rows_(program.graph().options().members) {}

Pass::Pass(const Pass& other)
    : executor_(other.executor_ ? other.executor_->clone() : nullptr),
      ports_(other.ports_),
      total_slot_(other.total_slot_),
      rows_slot_(other.rows_slot_),
      rows_(other.rows_) {}

double Pass::take_means(std::span<double> means) {
  executor_->read(total_slot_, means);
  executor_->read(rows_slot_, rows_);
  const double first = std::max(1.0, rows_[0]);
  for (std::size_t n = 0; n < means.size(); ++n) means[n] /= std::max(1.0, std::exchange(rows_[n], 0));
  executor_->write(total_slot_, rows_);
  executor_->write(rows_slot_, rows_);
  return first;
}

}  // namespace weft
