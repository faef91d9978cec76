#include <weft/weft.hpp>
using namespace weft;

int main() {
  Learner learner(read_table("models/examples/rolling/grain_size.csv"));
  const Value process = learner.columns("process", {"material", "*_pct"});
  const Value grain = learner.columns("grain", {"large_grain_um", "small_grain_um"});

  const Value h1 = tanh(dense(process, 7));
  const Value h2 = tanh(dense(h1, 4));
  const Value y = dense(h2, 2);

  learner.predicts("grain", y);
  learner.train(mse(y, grain), {.optimizer = Adam{.rate = 0.01}, .schedule = Schedule::cosine, .epochs = 2000});
  save(learner.result(), "grain.weft");
}
