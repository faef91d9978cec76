#include "weft/models/workflows/invert/invert.hpp"

#include <algorithm>
#include <cmath>

#include <boost/random/sobol.hpp>
#include <fmt/core.h>

#include "weft/graph/ir/random.hpp"
#include "weft/graph/runtime/evaluate.hpp"
#include "weft/graph/runtime/parallel.hpp"
#include "weft/models/core/predict.hpp"
#include "weft/models/data/numbers.hpp"
#include "weft/models/data/wild_cells.hpp"
#include "weft/models/workflows/invert/holding_out.hpp"
#include "weft/models/workflows/invert/no_go.hpp"
#include "weft/models/workflows/invert/recipe.hpp"

namespace weft {
namespace {

using Numbers = std::vector<double>;
using Family = InverseRecipe::Family;

constexpr std::size_t fewest_rows = 20;

std::vector<std::size_t> rows_of(const Table& table) { return Rows::all(table, {}).rows; }

Table first_rows(const Table& table, std::size_t count) {
  return table.only(std::span<const std::size_t>(rows_of(table)).first(std::min(count, table.rows())));
}

Numbers outcomes_at(const Model& model, OutcomeSource source, const Table& table) {
  return outcomes_of(model, source, model.group("design").read(table, rows_of(table)));
}

Numbers responses_in(const Model& model, const Table& table) {
  return model.group("response").read(table, rows_of(table));
}

/// The miss that the forward model keeps within on nine in ten of the rows that it was not trained on.
double margin_of(const Model& model, std::initializer_list<Table> unseen) {
  Numbers misses;
  for (const Table& table : unseen) {
    std::ranges::copy(
        misses_between(model, outcomes_at(model, OutcomeSource::forward, table), responses_in(model, table)),
        std::back_inserter(misses));
  }
  std::ranges::sort(misses);
  return misses[std::min(misses.size() - 1, 9 * (misses.size() + 1) / 10)];
}

class Inverter {
 public:
  Inverter(const std::optional<Table>& data, InvertOptions options) : options_(std::move(options)) {
    options_.run = options_.run.to_the_end();
    if (options_.simulator) {
      options_.plant =
          options_.simulator->as_plant("simulator", data ? data->expand(options_.designs) : options_.designs,
                                       data ? data->expand(options_.responses) : options_.responses);
    }
    // Its model file names `Inverted::data`, which is plain CSV.
    std::erase_if(options_.file.format, [](const auto& entry) { return entry.first != "labels"; });
    if (!(options_.effort > 0) || options_.effort > 1e4) throw Error("the effort must be above 0, and at most 10,000");
    if (options_.plant) tests_ = std::clamp<std::size_t>(options_.plant_calls / 10, 1, 200);
    if (options_.plant && options_.plant_calls < (data ? 2 : 60))
      throw Error(fmt::format("this needs at least {} plant calls", data ? 2 : 60));
    calls_left_ = options_.plant ? options_.plant_calls - 2 * tests_ : 0;
    if (data) {
      divide(whole_rows_of(*data));
    } else if (options_.plant) {
      options_.stays_near_data = false;
      divide(explore(*options_.plant));
    } else {
      throw Error("there is nothing to learn from", {}, "give a table of designs and responses, or a plant");
    }
  }

  Inverted run() && {
    // Mistakes in the rules show before any work is done.
    std::ignore = build(recipe().whole(Family::deep, false), result_.data);
    for (std::size_t rounds = 2; rounds > 0 && calls_left_ > 0 && options_.plant; --rounds)
      follow(*options_.plant, calls_left_ / rounds);

    const InverseRecipe last = recipe();
    std::ranges::copy(last.notes(), std::back_inserter(result_.notes));
    const Family family = choose(last);
    ModelFile file = build(last.whole(family, false), result_.data);
    Model model = file.train(options_.run);
    const double margin = margin_of(model, {file.learner().validation_part(), result_.held_out});
    model.recipe = to_toml(last.whole(family, false, margin), options_.file.model_file);
    if (model.inversion && model.inversion->space) {
      model.inversion->space->margin = margin;
      model.inversion->space->tolerance = InverseRecipe::tolerance_for(margin);
    }
    if (is_too_rough(model)) {
      result_.notes.push_back(
          fmt::format("the forward model is off by up to {:.2g} standard deviations, so only a simulator can show that "
                      "a target is reached",
                      margin));
    }
    Model direct = file.learner().model().predicting({{"design", file.value("direct(response)")}});
    direct = direct.with_members(std::array{direct.best_member()});
    judge(std::move(model), std::move(direct));
    if (options_.plant) options_.plant->confirm();
    if (options_.plant) result_.plant_failures = options_.plant->failures();
    return std::move(result_);
  }

 private:
  Table whole_rows_of(const Table& given) {
    options_.designs = given.expand(options_.designs);
    options_.responses = given.expand(options_.responses);
    std::vector<std::string> columns = options_.designs;
    std::ranges::copy(options_.responses, std::back_inserter(columns));
    const WildCells wild(given, options_.keeps_outliers ? std::vector<std::string>() : columns);
    if (!wild.found.empty()) result_.notes.push_back(wild.note());
    const Table data = wild.removed_from(given);
    const Rows complete = Rows::all(data, {}).complete_in(data, columns);
    if (complete.rows.size() < fewest_rows)
      throw Error(fmt::format("an inverse needs at least {} whole rows, not {}", fewest_rows, complete.rows.size()));
    std::ranges::copy(notes_on_incomplete_rows(given, columns), std::back_inserter(result_.notes));
    for (const std::string& column : options_.designs) {
      if (options_.plant && data.column(column).is_text())
        throw Error(fmt::format("a plant takes numbers, and '{}' holds labels", column));
    }
    return data.only(complete.rows);
  }

  /// The rows for the final score go first, so that they steer neither a choice nor the plant's further samples.
  void divide(const Table& table) {
    const std::size_t count = std::max(rows_to_hold_out(table.rows()), std::min(tests_, table.rows() / 4));
    std::tie(result_.data, result_.held_out) = hold_out(table, {.related = options_.designs}, count, options_.seed);
    if (!options_.plant) return;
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
                  fmt::format("give `bounds` {}=LOW:HIGH", column));
    const auto [low, high] = ends->second;
    return spans_decades(low, high) ? std::clamp(low * std::pow(high / low, share), low, high)
                                    : std::lerp(low, high, share);
  }

  /// The designs that meet the constraints of `model`, or those that do not.
  [[nodiscard]] Numbers those_where(const Model& model, const Numbers& designs, bool are_feasible) const {
    const Value feasible = model.inversion.value_or(Inversion()).feasible;
    if (feasible.empty() || designs.empty()) return are_feasible ? designs : Numbers();
    const Numbers allowed = evaluate(feasible, {.inputs = {{"design", designs}}});
    Numbers kept;
    for (std::size_t at = 0; at < designs.size(); ++at) {
      if ((allowed[at / options_.designs.size()] != 0) == are_feasible) kept.push_back(designs[at]);
    }
    return kept;
  }

  /// Takes up to `count` designs off the front of `designs`.
  [[nodiscard]] Numbers take(Numbers& designs, std::size_t count) const {
    const auto end =
        designs.begin() + static_cast<std::ptrdiff_t>(std::min(designs.size(), count * options_.designs.size()));
    Numbers taken(designs.begin(), end);
    designs.erase(designs.begin(), end);
    return taken;
  }

  /// Spends half of the calls on Sobol's points within the rules. If there are calls to spare, the first are moved
  /// close to the corners, where a plant is likeliest to fail and a forward model to err.
  Table explore(const Plant& plant) {
    const std::size_t width = options_.designs.size();
    const std::size_t count = calls_left_ / 2;
    boost::random::sobol points(width);
    Numbers shifts(width);
    Random random = Random(options_.seed).fork("samples");
    for (double& shift : shifts) shift = random.uniform();
    Numbers drawn(std::max<std::size_t>(20 * count, 20'000) * width);
    const std::size_t corners = std::exp2(width + 3) <= static_cast<double>(count) ? std::size_t{1} << width : 0;
    for (std::size_t at = 0; at < drawn.size(); ++at) {
      double share = std::fmod(static_cast<double>(points() >> 11) * 0x1p-53 + shifts[at % width], 1);
      if (at / width < corners) share = 0.03 * share + ((at / width >> at % width) % 2 == 0 ? 0 : 0.969);
      drawn[at] = within_bounds(options_.designs[at % width], share);
    }

    const Table untried = table_of(drawn, Numbers(drawn.size() / width * options_.responses.size()));
    const ModelFile file = build(InverseRecipe(untried, options_).whole(Family::deep, true), untried);
    spare_ = those_where(file.learner().model(), drawn, true);
    const Numbers designs = take(spare_, count);
    if (designs.size() < fewest_rows * width)
      throw Error("the constraints leave too little of the bounds to sample", {}, "narrow the bounds");
    simulate(plant, designs);
    if (result_.data.rows() < fewest_rows) {
      throw Failure(fmt::format("the plant has failed for all but {} of {} designs; narrow the bounds",
                                result_.data.rows(), designs.size() / width));
    }
    return result_.data;
  }

  /// Samples the plant at the designs that a draft of the inverse gives, which is where the forward model matters.
  /// A few calls go where the draft may not, to learn how far the failures extend.
  void follow(const Plant& plant, std::size_t calls) {
    if (calls == 0) return;
    const InverseRecipe current = recipe();
    const Model draft = build(current.whole(choose(current), true), result_.data).train(options_.run);
    std::vector<std::size_t> rows = rows_of(result_.data);
    Random(options_.seed).fork(calls_left_).shuffle(std::span(rows));
    if (!failed_.empty()) spare_ = those_where(draft, spare_, false);
    Numbers designs = take(spare_, failed_.empty() ? 0 : calls / 4);
    const Table targets = first_rows(result_.data.only(rows), calls - designs.size() / options_.designs.size());
    std::ranges::copy(by_rows(predict(draft, targets), options_.designs), std::back_inserter(designs));
    simulate(plant, designs);
  }

  void simulate(const Plant& plant, const Numbers& designs) {
    const Numbers responses = plant.simulate(designs);
    const std::size_t rows = designs.size() / options_.designs.size();
    const auto append = [&](Numbers& to, const Numbers& from, std::size_t row) {
      std::copy_n(&from[row * from.size() / rows], from.size() / rows, std::back_inserter(to));
    };
    for (std::size_t row = 0; row < rows; ++row) {
      const bool has_failed = std::isnan(responses[row * options_.responses.size()]);
      append(has_failed ? failed_ : designs_, designs, row);
      if (!has_failed) append(responses_, responses, row);
    }
    calls_left_ -= rows;
    result_.data = table_of(designs_, responses_);
  }

  static ModelFile build(ModelSpec spec, const Table& table) { return ModelFile(std::move(spec), {.table = table}); }

  [[nodiscard]] InverseRecipe recipe() const {
    InvertOptions options = options_;
    std::ranges::copy(no_go_constraints(failed_, designs_, options_.designs.size()),
                      std::back_inserter(options.constraints));
    return {result_.data, options};
  }

  /// Tries each family of forward model on the validation rows.
  [[nodiscard]] Family choose(const InverseRecipe& recipe) const {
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
    return families[static_cast<std::size_t>(best - errors.begin())];
  }

  void judge(Model model, Model direct) {
    const auto score_by = [&](OutcomeSource source) {
      return score(model.group("response"), outcomes_at(model, source, result_.held_out),
                   responses_in(model, result_.held_out));
    };
    result_.forward = score_by(OutcomeSource::forward);
    const Scores judges_own = score_by(OutcomeSource::judge);
    if (!options_.forward.empty() && result_.forward.overall_rmse() > 10 * judges_own.overall_rmse())
      result_.notes.emplace_back(
          "the given forward model fits the data far worse than a new one; are the columns in its order?");

    if (options_.plant) result_.held_out = first_rows(result_.held_out, tests_);
    const Table& targets = result_.held_out;
    for (Model* own : {&model, &direct}) {
      if (!own->inversion) continue;
      for (const ColumnScore& column : judges_own.columns)
        own->inversion->judge_errors.push_back({column.rmse, column.mae, column.largest});
      if (!options_.plant) continue;
      own->inversion->plant = options_.plant;
      own->inversion->plant_calls = options_.plant_calls - calls_left_ - 2 * (tests_ - targets.rows());
    }
    result_.source = best_source(model);
    result_.inverse = score(model, targets)[0];
    result_.direct = score(direct, targets)[0];
    result_.model = std::move(model);
  }

  InvertOptions options_;
  std::size_t tests_ = 0;  // held-out targets that the plant is asked about, for each of the two inverses
  std::size_t calls_left_ = 0;
  Numbers designs_;
  Numbers responses_;
  Numbers failed_;  // designs
  Numbers spare_;   // designs within the rules that have not been tried
  Inverted result_;
};

}  // namespace

Inverted invert(const std::optional<Table>& data, const InvertOptions& options) {
  return Inverter(data, options).run();
}

}  // namespace weft
