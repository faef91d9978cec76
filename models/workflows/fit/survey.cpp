#include "weft/models/workflows/fit/survey.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "weft/graph/ir/names.hpp"
#include "weft/models/data/clock.hpp"
#include "weft/models/data/wild_cells.hpp"
#include "weft/models/workflows/fit/leaks.hpp"

namespace weft {
namespace {

using Positions = std::vector<std::size_t>;

std::vector<double> scaled_values(const Feature& feature, const Table::Column& column, const Positions& rows) {
  std::vector<double> values;
  for (const std::size_t row : rows) values.push_back(feature.scaled(column.number(row)));
  return values;
}

/// Of values that are standardised.
double skewness(const std::vector<double>& values) {
  double total = 0;
  for (const double value : values) total += value * value * value;
  return total / static_cast<double>(values.size());
}

std::size_t count_labels(const Table::Column& column, const Positions& rows) {
  std::set<std::string> labels;
  for (const std::size_t row : rows) labels.insert(column.label(row));
  return labels.size();
}

/// What is said of one column that is no input, and of several.
using Flaw = std::pair<std::string, std::string>;

/// Why a model could not learn from a column, if it could not.
std::optional<Flaw> flaw_of(const Table::Column& column, Positions rows) {
  const std::size_t all_rows = rows.size();
  std::erase_if(rows, [&](std::size_t row) { return column.is_missing(row); });
  const bool is_sparse = 2 * rows.size() < all_rows;
  const Flaw constant{"is constant", "are constant"};
  if (is_sparse && rows.size() < 10) return Flaw{"is all but empty", "are all but empty"};
  if (column.is_dated()) return Flaw{"holds dates or times", "hold dates or times"};
  if (column.is_text()) {
    if (is_sparse) return Flaw{"holds occasional remarks", "hold occasional remarks"};
    const std::size_t labels = count_labels(column, rows);
    if (labels > std::min(Group::most_labels(column.size()), rows.size() / 2))
      return Flaw{"has too many different labels", "have too many different labels"};
    return labels == 1 ? std::optional(constant) : std::nullopt;
  }
  const auto differs = [&](std::size_t row) { return column.number(row) != column.number(rows[0]); };
  return std::ranges::any_of(rows, differs) ? std::nullopt : std::optional(constant);
}

void add_input(Survey& survey, const Table& table, const std::string& name, const Positions& rows,
               std::vector<std::vector<double>>* of_skewed) {
  const Table::Column& column = table.column(name);
  Positions present = rows;
  std::erase_if(present, [&](std::size_t row) { return column.is_missing(row); });
  const auto feature_under = [&](Scale scale) {
    scale.fills_missing = true;
    return Group::fit({}, table, {name}, rows, scale).features[0];
  };
  const Feature feature = feature_under({});
  if (!feature.labels.empty()) return survey.labels.features.push_back(feature);

  std::vector<double> values = scaled_values(feature, column, present);
  std::ranges::sort(values);
  if (of_skewed != nullptr && feature.least > 0 && skewness(values) > 1) {
    const Feature logarithmic = feature_under(Scale::log());
    std::vector<double> logarithms = scaled_values(logarithmic, column, present);
    if (std::abs(skewness(logarithms)) < 0.99 * skewness(values)) {
      std::ranges::sort(of_skewed->emplace_back(std::move(logarithms)));
      return survey.skewed.features.push_back(logarithmic);
    }
  }
  survey.sorted.push_back(std::move(values));
  survey.plain.features.push_back(feature);
}

bool only_rises(const Table::Column& column, const Rows& rows) {
  const Positions steps = rows.steps();
  for (std::size_t n = 0; n < steps.size(); ++n) {
    if (!column.has_number(rows.rows[n])) return false;
    if (steps[n] > 0 && !rows.is_bridge(n) && column.number(rows.rows[n]) <= column.number(rows.rows[n - 1]))
      return false;
  }
  return true;
}

/// Chooses the inputs among the columns, and says why it leaves the others out.
class Selection {
 public:
  Selection(const Table& table, const FitOptions& options)
      : table_(table), options_(options), targets_(table.expand(options.targets)) {
    names = table.expand(options.inputs.empty() ? std::vector<std::string>{"*"} : options.inputs);
    for (const std::string& name : targets_) {
      if (is_asked_for(name)) throw Error(fmt::format("'{}' is both an input and a target", name));
      std::erase(names, name);
    }
    if (!options.group.empty() && options.inputs.empty()) std::erase(names, table.column(options.group).name());
  }

  /// The clock is no input, unless it is a table's plain number, such as the minutes that a reaction has run.
  std::string take_clock(const Sequence& sequence) {
    constexpr double unix_time = 1e8;
    if (options_.time == "none" && !table_.has("none")) return {};
    std::vector<std::string> others = table_.expand({"*"});
    std::erase_if(others, [&](const std::string& name) {
      const bool is_input = std::ranges::count(names, name) != 0 && !table_.column(name).is_dated();
      return std::ranges::count(targets_, name) != 0 || name == sequence.column ||
             (is_input && (!options_.inputs.empty() || names.size() == 1));
    });
    std::string clock =
        options_.time.empty() ? find_clock(table_, sequence, others) : table_.column(options_.time).name();
    if (clock.empty()) return clock;
    const Table::Column& column = table_.column(clock);
    const bool may_be_a_cause =
        !options_.sequence && options_.time.empty() && column.has_number(0) && column.number(0) < unix_time;
    const Flaw flaw{"tells the time", ""};
    if (!may_be_a_cause) leave_out_unless_asked(flaw, [&](const Table::Column& own) { return &own == &column; });
    if (column.is_dated() || is_named_as_time(clock)) doubtful_.erase(flaw);
    return clock;
  }

  void leave_out_flawed(const Table& screened, const Positions& rows) {
    std::erase_if(names, [&](const std::string& name) {
      const std::optional<Flaw> flaw = flaw_of(screened.column(name), rows);
      if (flaw) left_out_[*flaw].push_back(name);
      return flaw.has_value();
    });
  }

  /// A column that the user has named stays, and so does the last that is left.
  void leave_out_unless_asked(const Flaw& flaw, const std::function<bool(const Table::Column&)>& has_flaw) {
    for (const std::string& name : std::vector(names)) {
      if (names.size() == 1 || is_asked_for(name) || !has_flaw(table_.column(name))) continue;
      left_out_[flaw].push_back(name);
      doubtful_.insert(flaw);
      std::erase(names, name);
    }
  }

  void leave_out_leaks(const Table& screened, const Positions& rows) {
    leave_out_unless_asked({"only numbers the rows", "only number the rows"}, is_row_counter);
    std::map<std::string, std::vector<Likeness>> likeness;
    for (const std::string& name : names) {
      for (const std::string& target : targets_)
        likeness[name].push_back(likeness_of(screened.column(name), screened.column(target), rows));
    }
    // The copy of one target may be a true cause of another.
    const std::string copied = listed_names(targets_);
    leave_out_unless_asked(
        {fmt::format("is {} in another form", copied), fmt::format("are {} in other forms", copied)},
        [&](const Table::Column& column) { return std::ranges::min(likeness[column.name()]) == Likeness::copy; });
    for (const std::string& name : names) {
      if (names.size() > 1 && std::ranges::max(likeness[name]) != Likeness::none) suspects_.push_back(name);
    }
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    std::vector<std::string> result;
    for (const auto& [flaw, columns] : left_out_)
      result.push_back(columns_that(columns, flaw.first + ", and is left out", flaw.second + ", and are left out") +
                       (doubtful_.contains(flaw) ? " unless named in `inputs`" : ""));
    if (!suspects_.empty()) {
      result.push_back(columns_that(suspects_, "all but gives", "each all but give") +
                       " a target away; if that is not known when you predict, leave it out of the inputs");
    }
    return result;
  }

  std::vector<std::string> names;

 private:
  [[nodiscard]] bool is_asked_for(const std::string& name) const {
    return std::ranges::any_of(
        options_.inputs, [&](const std::string& own) { return table_.has(own) && table_.column(own).name() == name; });
  }

  const Table& table_;
  const FitOptions& options_;
  std::vector<std::string> targets_;
  std::map<Flaw, std::vector<std::string>> left_out_;
  std::set<Flaw> doubtful_;  // which the user may know better
  std::vector<std::string> suspects_;
};

void check_target(const Group& target, const FitOptions& options) {
  const bool has_labels = !target.features[0].labels.empty();
  if (target.features.size() > 1 && target.width() > target.features.size())
    throw Error("a column of labels must be the only target");
  if (has_labels && options.sequence) throw Error("the targets of a sequence must be numbers");
  if (has_labels && target.width() == 1)
    throw Error(fmt::format("column '{}' has only one label", target.features[0].name));
}

}  // namespace

Survey::Survey(const Table& given, const FitOptions& options) : sequence(options.sequence) {
  constexpr std::size_t fewest_rows = 10;
  constexpr std::size_t many_rows = 20'000;
  if (options.sequence && !options.group.empty()) sequence.column = given.column(options.group).name();
  const std::vector<std::string> targets = given.expand(options.targets);
  Selection inputs(given, options);
  sequence.time = inputs.take_clock(sequence);

  // The model file will pass over the same cells.
  std::vector<std::string> columns = inputs.names;
  std::ranges::copy(targets, std::back_inserter(columns));
  const Table table =
      options.sequence || options.keeps_outliers ? given : WildCells(given, columns).removed_from(given, targets);
  const Rows known = Rows::all(table, {}).complete_in(table, targets);
  rows = known.rows.size();
  if (rows < fewest_rows)
    throw Error(fmt::format("a fit needs at least {} rows with a target, not {}", fewest_rows, rows));
  target = Group::fit("target", table, options.targets, known.rows, {.fills_missing = !options.sequence});
  check_target(target, options);

  inputs.leave_out_flawed(table, known.rows);
  if (options.sequence && sequence.time.empty()) {
    const Rows steps = Rows::all(table, sequence);
    inputs.leave_out_unless_asked({"only ever rises, as time does", "only ever rise, as time does"},
                                  [&](const Table::Column& column) { return only_rises(column, steps); });
  }
  inputs.leave_out_leaks(table, known.rows);
  notes = inputs.notes();
  if (inputs.names.empty())
    throw Error(fmt::format("there is no column to learn from{}{}", notes.empty() ? "" : ": ", fmt::join(notes, "; ")));

  std::vector<std::vector<double>> of_skewed;
  for (const std::string& name : inputs.names)
    add_input(*this, table, name, known.rows, options.sequence ? nullptr : &of_skewed);
  std::ranges::move(of_skewed, std::back_inserter(sorted));
  if (options.sequence) return;

  const std::vector<std::string> related(options.group.empty() ? 0 : 1, options.group);
  const std::size_t units = known.in_units(table, {related, inputs.names, targets, sequence.time}).unit_count();
  folds = std::min<std::size_t>(rows > many_rows ? 4 : 10, units);
  if (folds < 2)
    throw Error(fmt::format("column '{}' has only one value, so no group could be held out", options.group));
}

}  // namespace weft
