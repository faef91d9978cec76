#include <cmath>
#include <deque>
#include <mutex>
#include <thread>

#include "shell.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// y = sin(3 x) with noise, and a net whose size and rate are constants.
std::filesystem::path write_problem(const Folder& folder, double shift_of_last_rows = 0) {
  Random random(3);
  Numbers rows;
  for (int n = 0; n < 100; ++n) {
    const double x = random.uniform(-1, 1);
    rows.insert(rows.end(), {x, std::sin(3 * x) + random.uniform(-0.05, 0.05) + (n >= 80 ? shift_of_last_rows : 0)});
  }
  Table table;
  table.add({"u", "y"}, rows);
  folder.write("d.csv", to_csv(table));
  return folder.write("m.toml", R"~(
    data.file = "d.csv"
    let = { hidden = 2, rate = 0.01, epochs = 200 }
    net.f.y = "dense(tanh(dense(x, hidden)), 1)"
    predict.y = "f(u)"
    stage = [{ loss = "mse(f(u), y)", rate = "rate", epochs = "epochs", batch = 8 }])~");
}

SearchOptions grid() { return {.ranges = {{"hidden", "1,2,6"}, {"rate", "1e-5,0.001,0.02"}}}; }

SearchResult searched(const std::filesystem::path& file, const SearchOptions& options) {
  return search(file, options).value_or(SearchResult());
}

Numbers errors_of(const SearchResult& result) {
  Numbers errors;
  for (const Candidate& candidate : result.ranked) errors.push_back(candidate.error);
  return errors;
}

/// Ranks that are threads of this process.
class Post {
 public:
  class Office final : public Ranks {
   public:
    Office(Post& post, std::size_t own) : post_(post), own_(own) {}
    [[nodiscard]] std::size_t own() const override { return own_; }
    [[nodiscard]] std::size_t count() const override { return post_.boxes_.size(); }

    void send(const Message& letter) override {
      const std::lock_guard lock(post_.mutex_);
      post_.boxes_.at(letter.rank).push_back({own_, letter.text});
      results_sent += own_ > 0 && !letter.text.empty() ? 1 : 0;
    }
    std::optional<Message> receive() override {
      const std::lock_guard lock(post_.mutex_);
      auto& box = post_.boxes_.at(own_);
      if (box.empty()) return std::nullopt;
      Message letter = std::move(box.front());
      box.pop_front();
      return letter;
    }

    std::size_t results_sent = 0;

   private:
    Post& post_;
    std::size_t own_;
  };

 private:
  std::mutex mutex_;
  std::array<std::deque<Ranks::Message>, 2> boxes_;
};

}  // namespace

TEST_CASE("a search drops the poor candidates early, and finds the best on any number of threads") {
  const Folder folder;
  SearchOptions options = grid();
  const SearchResult result = searched(write_problem(folder), options);
  CHECK(result.ranked.at(0).values == Numbers{6, 0.02});
  CHECK(std::ranges::count(result.ranked, 1, &Candidate::share) == 3);
  CHECK(result.test.rows == 20);
  CHECK(result.test.overall_rmse() < 0.08);
  CHECK_CONTAINS(result.model.recipe, "hidden=6");

  options.jobs.threads = 1;
  CHECK(errors_of(searched(folder / "m.toml", options)) == errors_of(result));
}

TEST_CASE("the test rows of a search take no part in the choice or the model") {
  const Folder folder;
  const auto run = [&](double shift) {
    std::string text = read_bytes(write_problem(folder, shift));
    text.insert(text.find("data.file"), "data.sequence = true\n");  // whose test rows are its last
    return searched(folder.write("m.toml", text), {.ranges = {{"rate", "0.001,0.02"}}});
  };
  const SearchResult plain = run(0);
  const SearchResult spoilt = run(100);
  CHECK(errors_of(spoilt) == errors_of(plain));
  CHECK(spoilt.model.graph.variable("f.y.dense.weight").values ==
        plain.model.graph.variable("f.y.dense.weight").values);
  CHECK(spoilt.test.overall_rmse() > 90);
}

TEST_CASE("a random search keeps to its ranges, and ranks a candidate that diverges last") {
  const Folder folder;
  const SearchResult result =
      searched(write_problem(folder), {.ranges = {{"epochs", "2:4:int"}, {"rate", "1e-4:1e-1:log"}}, .trials = 12});
  REQUIRE(result.ranked.size() == 12);
  for (const Candidate& c : result.ranked)
    CHECK(((c.values[0] == 2 || c.values[0] == 3 || c.values[0] == 4) && c.values[1] >= 1e-4 && c.values[1] <= 0.1));
  CHECK(std::isinf(searched(folder / "m.toml", {.ranges = {{"rate", "1e38,0.01"}}}).ranked.at(1).error));
  CHECK_ERROR(search(folder / "m.toml", {.ranges = {{"hiden", "1,2"}}}), "did you mean 'hidden'?");
  CHECK_ERROR(SearchRange("rate", "0:1:log"), "cannot vary over");
}

TEST_CASE("a stopped search goes on from its file, but not after the data has changed") {
  const Folder folder;
  SearchOptions options = grid();
  options.jobs.results = folder / "results-*.csv";
  const SearchResult whole = searched(write_problem(folder), options);
  CHECK(read_table(whole.results).rows() == 12);

  const std::string lines = read_bytes(whole.results);
  folder.write(whole.results.filename(), lines.substr(0, lines.find("\n1,") + 5));
  const SearchResult resumed = searched(folder / "m.toml", options);
  CHECK(resumed.reused == 9);
  CHECK(errors_of(resumed) == errors_of(whole));
  CHECK(searched(write_problem(folder, 1), options).reused == 0);
}

TEST_CASE("ranks share a search, and give what one process does") {
  const Folder folder;
  const std::filesystem::path file = write_problem(folder);
  Post post;
  Post::Office first(post, 0);
  Post::Office second(post, 1);
  const auto on = [&](Ranks& ranks) {
    SearchOptions options = grid();
    options.jobs = {.threads = 1, .ranks = &ranks};
    return searched(file, options);
  };
  std::thread other([&] { on(second); });
  const SearchResult shared = on(first);
  other.join();
  CHECK(second.results_sent > 0);
  CHECK(errors_of(shared) == errors_of(searched(file, grid())));
}

TEST_CASE("under mpirun, a study whose rank is killed goes on with no work repeated" *
          doctest::skip(!WEFT_WITH_MPI || !has_program("mpirun"))) {
  const Shell shell;
  const std::string study = "weft study models/examples/hybrid/study.toml --seeds 2 --only 4-7-4-2 --json --threads 1";
  const std::string mpirun =
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 mpirun -np 2 ";
  const auto trials = [](const Shell::Result& result) {
    nlohmann::json variants = result.json()["variants"];
    for (auto& variant : variants) variant.erase("seconds");
    return variants;
  };
  const nlohmann::json alone = trials(shell.run(study));

  shell.folder.write("rank.sh", "echo $$ >pid$OMPI_COMM_WORLD_RANK$PMI_RANK; exec " + study + " --results r.txt");
  CHECK(
      shell.run(mpirun + "sh rank.sh & until [ -s r.txt ]; do sleep 0.01; done; kill -9 $(cat pid1); wait $!").status !=
      0);
  const std::string finished = shell.read("r.txt");
  CHECK(trials(shell.run(mpirun + "sh rank.sh")) == alone);
  CHECK(shell.read("r.txt").starts_with(finished.substr(0, finished.rfind('\n'))));
  CHECK(std::ranges::count(shell.read("r.txt"), '\n') == std::ssize(alone) + 1);
}

}  // namespace weft::test
