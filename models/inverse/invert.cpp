#include "weft/models/inverse/invert.hpp"

#include <algorithm>
#include <cmath>

#include <boost/random/sobol.hpp>
#include <fmt/core.h>

#include "weft/graph/evaluate.hpp"
#include "weft/graph/parallel.hpp"
#include "weft/graph/random.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/inverse/recipe.hpp"
#include "weft/models/model/predict.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;
using Family = InverseRecipe::Family;

std::vector<std::size_t> rows_of(const Table& table) { return Rows::all(table, {}).rows; }

Table first_rows(const Table& table, std::size_t count) {
  return table.only(std::span<const std::size_t>(rows_of(table)).first(std::min(count, table.rows())));
}

class Inverter {
 public:
  Inverter(const std::optional<Table>& data, InvertOptions options) : options_(std::move(options)) {
    options_.run = options_.run.to_the_end();
    if (!(options_.effort > 0) || options_.effort > 1e4) throw Error("the effort must be above 0, and at most 10,000");
    if (options_.plant) tests_ = std::clamp<std::size_t>(options_.plant_calls / 10, 1, 200);
    if (options_.plant && options_.plant_calls < (data ? 2 : 60))
      throw Error(fmt::format("this needs at least {} plant calls", data ? 2 : 60));
    calls_left_ = options_.plant ? options_.plant_calls - 2 * tests_ : 0;
    if (data) {
      take(*data);
    } else if (options_.plant) {
      options_.stays_near_data = false;
      explore(*options_.plant);
    } else {
      throw Error("there is nothing to learn from", {}, "give a table of designs and responses, or a plant");
    }
  }

  Inverted run() && {
    // Mistakes in the rules show before any work is done.
    std::ignore = build(InverseRecipe(result_.data, options_).whole(Family::deep, 0, false), result_.data);
    for (std::size_t rounds = 2; rounds > 0 && calls_left_ > 0 && options_.plant; --rounds)
      follow(*options_.plant, calls_left_ / rounds);

    ModelFile file = choose(false);
    Model model = file.train(options_.run);
    Model direct = file.learner().model().predicting({{"design", file.value("direct(response)")}});
    direct = direct.with_members(std::array{direct.best_member()});
    judge(std::move(model), std::move(direct), file.learner().validation_part());
    return std::move(result_);
  }

 private:
  void take(const Table& data) {
    constexpr std::size_t fewest_rows = 20;
    options_.designs = data.expand(options_.designs);
    options_.responses = data.expand(options_.responses);
    const Rows complete = Rows::all(data, {}).complete_in(data, options_.designs).complete_in(data, options_.responses);
    if (complete.rows.size() < fewest_rows)
      throw Error(fmt::format("an inverse needs at least {} whole rows, not {}", fewest_rows, complete.rows.size()));
    if (const std::size_t dropped = data.rows() - complete.rows.size(); dropped > 0)
      result_.notes.push_back(fmt::format("{} rows lack a value, and are left out", dropped));
    result_.data = data.only(complete.rows);
    if (!options_.plant) return;
    for (const std::string& column : options_.designs) {
      if (data.column(column).is_text())
        throw Error(fmt::format("a plant takes numbers, and '{}' holds labels", column));
    }
    designs_ = by_rows(result_.data, options_.designs);
    responses_ = by_rows(result_.data, options_.responses);
  }

  static Numbers by_rows(const Table& table, const std::vector<std::string>& columns) {
    return Group::fit({}, table, columns, rows_of(table), Scale::none()).read(table, rows_of(table));
  }

  [[nodiscard]] Table table_of(const Numbers& designs, const Numbers& responses) const {
    Table table({}, "the plant's samples");
    table.add(options_.designs, designs);
    table.add(options_.responses, responses);
    return table;
  }

  [[nodiscard]] double within_bounds(const std::string& column, double share) const {
    if (const auto values = options_.values.find(column); values != options_.values.end() && !values->second.empty()) {
      const std::string& text =
          values->second[static_cast<std::size_t>(share * static_cast<double>(values->second.size()))];
      if (!std::isfinite(parse_number(text))) throw Error(fmt::format("a plant takes numbers, and '{}' is none", text));
      return parse_number(text);
    }
    const auto ends = options_.bounds.find(column);
    if (ends == options_.bounds.end())
      throw Error(fmt::format("without data, '{0}' needs bounds", column), {},
                  fmt::format("give --bounds {}=LOW:HIGH", column));
    const auto [low, high] = ends->second;
    const bool spans_decades = low > 0 && high >= 100 * low;
    return spans_decades ? std::clamp(low * std::pow(high / low, share), low, high) : std::lerp(low, high, share);
  }

  /// Spends half of the calls on Sobol's points within the rules.
  void explore(const Plant& plant) {
    const std::size_t width = options_.designs.size();
    const std::size_t count = calls_left_ / 2;
    boost::random::sobol points(width);
    Numbers shifts(width);
    Random random = Random(options_.seed).fork("samples");
    for (double& shift : shifts) shift = random.uniform();
    Numbers drawn((options_.constraints.empty() ? count : std::max<std::size_t>(20 * count, 20'000)) * width);
    for (std::size_t at = 0; at < drawn.size(); ++at)
      drawn[at] = within_bounds(options_.designs[at % width],
                                std::fmod(static_cast<double>(points() >> 11) * 0x1p-53 + shifts[at % width], 1));

    const Table untried = table_of(drawn, Numbers(drawn.size() / width * options_.responses.size()));
    const ModelFile file = build(InverseRecipe(untried, options_).whole(Family::deep, 0, true), untried);
    const Value feasible = file.learner().model().inversion.value_or(Inversion()).feasible;
    const Numbers allowed = feasible.empty() ? Numbers(count, 1) : evaluate(feasible, {.inputs = {{"design", drawn}}});
    Numbers designs;
    for (std::size_t at = 0; at < drawn.size() && designs.size() < count * width; ++at) {
      if (allowed[at / width] != 0) designs.push_back(drawn[at]);
    }
    if (designs.size() < 20 * width)
      throw Error("the constraints leave too little of the bounds to sample", {}, "narrow the bounds");
    simulate(plant, designs);
  }

  /// Samples the plant at the designs that a draft of the inverse gives, which is where the forward model matters.
  void follow(const Plant& plant, std::size_t calls) {
    if (calls == 0) return;
    const Model draft = choose(true).train(options_.run);
    std::vector<std::size_t> rows = rows_of(result_.data);
    Random(options_.seed).fork(calls_left_).shuffle(std::span(rows));
    const Table designs = predict(draft, first_rows(result_.data.only(rows), calls));
    simulate(plant, by_rows(designs, options_.designs));
  }

  void simulate(const Plant& plant, const Numbers& designs) {
    std::ranges::copy(plant.simulate(designs), std::back_inserter(responses_));
    std::ranges::copy(designs, std::back_inserter(designs_));
    calls_left_ -= designs.size() / options_.designs.size();
    result_.data = table_of(designs_, responses_);
  }

  [[nodiscard]] ModelFile build(const std::string& text, const Table& table) const {
    return {Setting::parse({options_.file.model_file, text}), {.table = table}};
  }

  /// Tries each family of forward model on the held-out rows.
  ModelFile choose(bool is_draft) {
    const InverseRecipe recipe(result_.data, options_);
    if (!is_draft) std::ranges::copy(recipe.notes(), std::back_inserter(result_.notes));
    const std::vector<Family> families = recipe.families();
    Numbers errors(families.size(), std::numeric_limits<double>::infinity());
    parallel_for(families.size(), options_.run.executor.threads, [&](std::size_t n) {
      try {
        errors[n] = build(recipe.trial(families[n]), result_.data)
                        .train(options_.run.for_one_of_many(n))
                        .history[0]
                        .members[0]
                        .score;
      } catch (const Divergence&) {  // NOLINT(bugprone-empty-catch): this family has no score
      }
    });
    const auto best = std::ranges::min_element(errors);
    if (std::isinf(*best)) throw Divergence("no forward model could be fitted to these data");
    return build(recipe.whole(families[static_cast<std::size_t>(best - errors.begin())], std::sqrt(*best), is_draft),
                 result_.data);
  }

  void judge(Model model, Model direct, const Table& held_out) {
    const std::vector<std::size_t> rows = rows_of(held_out);
    const Group& response = model.group("response");
    const auto score_by = [&](Witness witness) {
      return score(response, outcomes_of(model, witness, model.group("design").read(held_out, rows)),
                   response.read(held_out, rows));
    };
    result_.forward = score_by(Witness::forward);
    if (!options_.forward.empty() && result_.forward.overall_rmse() > 10 * score_by(Witness::judge).overall_rmse())
      result_.notes.emplace_back(
          "the given forward model fits the data far worse than a new one; are the columns in its order?");

    const Table& targets = result_.held_out = options_.plant ? first_rows(held_out, tests_) : held_out;
    for (Model* own : {&model, &direct}) {
      if (!own->inversion || !options_.plant) continue;
      own->inversion->plant = options_.plant;
      own->inversion->plant_calls = options_.plant_calls - calls_left_ - 2 * (tests_ - targets.rows());
    }
    result_.witness = best_witness(model);
    result_.inverse = score(model, targets)[0];
    result_.direct = score(direct, targets)[0];
    result_.model = std::move(model);
  }

  InvertOptions options_;
  std::size_t tests_ = 0;  // held-out targets that the plant is asked about, for each of the two inverses
  std::size_t calls_left_ = 0;
  Numbers designs_;
  Numbers responses_;
  Inverted result_;
};

}  // namespace

Inverted invert(const std::optional<Table>& data, const InvertOptions& options) {
  return Inverter(data, options).run();
}

}  // namespace weft
