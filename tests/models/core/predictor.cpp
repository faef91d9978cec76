#include <atomic>
#include <cstdlib>
#include <thread>

#include "support.hpp"
#include "weft/weft.hpp"

namespace {

thread_local std::size_t allocations = 0;

}  // namespace

#ifndef __has_feature
#define __has_feature(feature) 0  // NOLINT(bugprone-reserved-identifier,cert-*): as clang defines it
#endif

// Counts, so that a test can show that a call allocates nothing. A sanitizer has an allocator of its own.
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#include <sanitizer/allocator_interface.h>
const int hooks = __sanitizer_install_malloc_and_free_hooks([](const volatile void*, std::size_t) { ++allocations; },
                                                            [](const volatile void*) {});
#else
void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
#endif

namespace weft::test {

TEST_CASE("a predictor steps as predict does, on many threads at once and without allocating") {
  Random random(3);
  const Numbers u = random_numbers(random, 500, 0, 100);
  const Table table({{"u", u}, {"y", random_numbers(random, u.size())}});
  Learner learner(table, {.sequence = true});
  learner.column("y");
  learner.predicts("y", dense(gru(learner.column("u"), 5), 1));
  const Model model = learner.result();
  const Numbers expected = predict(model, table).column("y").numbers();

  const Predictor shared(model);
  std::vector<Numbers> found(4, Numbers(u.size()));
  std::atomic<std::size_t> allocated = 0;
  {
    std::vector<std::jthread> threads;
    for (Numbers& y : found) {
      threads.emplace_back([&, own = shared]() mutable {
        const std::size_t before = allocations;
        for (int record = 0; record < 2; ++record) {
          own.reset();
          for (std::size_t t = 0; t < u.size(); ++t) own.step({&u[t], 1}, {&y[t], 1});
        }
        allocated += allocations - before;
      });
    }
  }
  CHECK(allocations > 0);
  CHECK(allocated == 0);
  for (const Numbers& y : found) CHECK(difference(y, expected) < 1e-6);
  CHECK_ERROR(Predictor(shared).step(u, found[0]), "the model takes 1 numbers and gives 1, not 500 and 500");
}

TEST_CASE("scores are in the user's units, and can be split by a column") {
  const Table table(
      {{"x", Numbers{1, 2, 3, 4}}, {"y", Numbers{1, 2, 6, 0}}, {"site", std::vector<std::string>{"a", "a", "b", "b"}}});
  Learner learner(table, {.scale = Scale::none()});
  learner.column("y");
  learner.predicts("y", learner.column("x"));
  const std::vector<Scores> scores = score(learner.result(), table, {.by = "site"});
  REQUIRE(scores.size() == 3);
  const ColumnScore& all_rows = scores[0].columns.at(0);
  CHECK(all_rows.rmse == 2.5);
  CHECK(all_rows.mae == 1.75);
  CHECK(all_rows.largest == 4);
  CHECK(all_rows.r2 == near(1 - 25 / 20.75, 1e-14));
  CHECK(scores[1].mse == 0);
  CHECK(scores[2].label == "b");
  CHECK(scores[2].mse == 12.5);
}

}  // namespace weft::test
