#pragma once

#include "weft/graph/ir/random.hpp"
#include "weft/models/train/stage.hpp"

namespace weft {

/// The records of `whole` as a stage trains on them: cut into segments, without those that burn-in would use up.
Order training_pieces(const Order& whole, const Stage& stage);

/// Takes an executor through the data. The order of each pass depends on `random` and the number of the pass alone.
class Batches {
 public:
  Batches(const Order& pieces, const Plan& plan, const Stage& stage, Random random);

  /// Reads the data that `ports` point to, but for noise, which it draws itself.
  void bind(const Executor& executor, const Ports& ports, const Data& data);
  void run_epoch(Executor& executor);
  void archive(Archive& state);

 private:
  void begin_pass();
  void shuffle(Random random);

  const Order* pieces_;
  std::size_t batch_;
  std::size_t batches_per_epoch_;
  Shuffle shuffle_;
  Random random_;

  Order order_;
  Ports ports_;
  std::vector<std::vector<double>> noise_;
  std::size_t passes_ = 0;
  std::size_t next_record_ = 0;
};

}  // namespace weft
