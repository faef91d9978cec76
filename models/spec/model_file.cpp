#include "weft/models/spec/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "weft/graph/ir/names.hpp"
#include "weft/graph/ir/walk.hpp"
#include "weft/models/core/reuse.hpp"
#include "weft/models/formats/weft_file.hpp"
#include "weft/models/spec/data.hpp"
#include "weft/models/spec/design.hpp"
#include "weft/models/spec/discrete_action.hpp"
#include "weft/models/spec/equations.hpp"
#include "weft/models/spec/labelling.hpp"
#include "weft/models/spec/stages.hpp"
#include "weft/models/train/notes.hpp"
#include "weft/models/train/objective.hpp"

namespace weft {
namespace {

/// The text of its model file, under a note of what the caller has changed.
std::string recipe_of(const ModelSpec& spec, const Overrides& overrides) {
  std::vector<std::string> changes;
  if (overrides.seed) changes.push_back(fmt::format("seed={}", *overrides.seed));
  for (const auto& [name, expression] : overrides.constants) changes.push_back(fmt::format("{}={}", name, expression));
  std::string note = changes.empty() ? "" : fmt::format("# With {}", fmt::join(changes, ", "));
  std::ranges::replace_if(note, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return note + (note.empty() ? "" : "\n") + spec.origin.place.source->text;
}

}  // namespace

DataSpec DataFile::spec() const {
  DataSpec data{.file = path};
  for (const auto& [key, values] : format) data.format[key] = {values.begin(), values.end()};
  return data;
}

void Overrides::apply(ModelSpec& spec) const {
  if (seed) spec.seed = given_for("seed", std::to_string(*seed));
  for (const auto& [name, expression] : constants) {
    const auto own =
        std::ranges::find(spec.let, name, [](const Entry<ExpressionSpec>& entry) { return entry.name.text; });
    if (own == spec.let.end()) {
      throw Error(fmt::format("there is no '{}' under [let]", name), spec.origin.place,
                  suggest(name, names_in(spec.let)));
    }
    own->value = given_for(name, expression);
  }
  for (const auto& [key, values] : format) spec.data.format[key] = {values.begin(), values.end()};
}

std::string Overrides::identity() const {
  std::string text = fmt::format("{} {}\n", WEFT_VERSION, seed ? std::to_string(*seed) : "");
  for (const auto& [key, values] : format) text += fmt::format("{}={}\n", key, fmt::join(values, "\t"));
  for (const auto& [name, expression] : constants) text += fmt::format("{}={}\n", name, expression);
  for (const auto& [name, simulator] : simulators) text += fmt::format("{}={}\n", name, simulator.fingerprint());
  return text;
}

class ModelFile::Builder {
 public:
  Builder(ModelFile& file, const ModelSpec& spec, const Overrides& overrides)
      : file_(file),
        spec_(spec),
        names_(spec.let),
        plants_(bind_plants(spec, overrides.plants, overrides.simulators)) {}

  Value value(const ExpressionSpec& expression) { return names_.value(expression); }

  /// The file and the spec need last only until this returns.
  void build(const std::optional<Table>& given) {
    add_sources();
    file_.learner_ = std::make_unique<Learner>(make_learner(spec_, plants_, names_, load_parents(), given));
    names_.attach(learner());
    add_groups(spec_, plants_, names_);
    add_nets();
    for (const auto& [group, expression] : spec_.predict) {
      const std::string target = names_.group(group).name;
      learner().predicts(target, names_.value(expression));
    }
    for (const StageSpec& stage : spec_.stages) add_step(stage);
    for (const Entry<InitSpec>& init : spec_.init)
      blame(init.name.place, [&] { learner().graph().initialize(init.name.text, start_of(init)); });
    find_inversion();
    for (std::size_t n = 0; n < spec_.stages.size(); ++n) check_step(spec_.stages[n], file_.steps_[n]);
    add_notes();
  }

 private:
  [[nodiscard]] Learner& learner() const { return *file_.learner_; }

  void add_sources() {
    const DataSpec& data = spec_.data;
    if (spec_.origin.place.source) file_.sources_.emplace_back(spec_.origin.place.source->name);
    if (data.file) file_.sources_.push_back(path_of(*data.file));
    if (data.validation && std::holds_alternative<Path>(*data.validation))
      file_.sources_.push_back(path_of(std::get<Path>(*data.validation)));
  }

  Model load_from(const Text& path) {
    return blame(path.place, [&] { return load(file_.sources_.emplace_back(path_of(path))); });
  }

  /// Loads the files that stages borrow from, and returns their groups.
  std::vector<Group> load_parents() {
    std::vector<Group> groups;
    for (const StageSpec& stage : spec_.stages) {
      if (!stage.from || !stage.from->text.ends_with(".weft")) continue;
      const Model& parent = parents_.emplace(stage.from->text, load_from(*stage.from)).first->second;
      std::ranges::copy(parent.groups, std::back_inserter(groups));
    }
    return groups;
  }

  Net loaded_net(const std::string& name, const LoadedNetSpec& spec) {
    const Model model = load_from(spec.from);
    const Group input = names_.group(spec.input);
    const Group output = names_.group(spec.output);
    return spec.origin.blame([&] {
      require_same_labels(model, {input, output});
      return Net(name, with_scaling(as_net(model, name, input.columns(), output.columns()).frozen(), input, output));
    });
  }

  void add_nets() {
    for (const BoundPlant& bound : plants_) {
      const std::string action = names_.group(bound.spec.input).name;
      const std::string outcome = names_.group(bound.spec.output).name;
      names_.add_net(bound.name,
                     bound.spec.origin.blame([&] { return learner().connect(bound.plant, action, outcome); }));
    }
    for (const auto& [name, net] : spec_.nets) {
      const auto* equations = std::get_if<Equations>(&net);
      names_.add_net(name, equations != nullptr ? net_of_equations(name, *equations, names_)
                                                : loaded_net(name.text, std::get<LoadedNetSpec>(net)));
    }
    for (const auto& [name, action] : spec_.discrete) {
      if (discrete_) throw Error("only one action can be discrete", name.place);
      discrete_.emplace(name, action, names_, learner().model());
    }
    for (const auto& [name, design] : spec_.designs) {
      if (design_ || discrete_) throw Error("a model can have only one table of [design] or [discrete]", name.place);
      design_ = build_design(name, design, names_, learner());
    }
  }

  Init start_of(const Entry<InitSpec>& init) {
    if (const auto* one = std::get_if<ExpressionSpec>(&init.value)) return names_.number(*one);
    if (const auto* random = std::get_if<UniformSpec>(&init.value)) return Uniform{names_.number(random->uniform)};
    ExpressionSpecs elements;
    for (const OneOrMany& item : std::get<std::vector<OneOrMany>>(init.value)) {
      const auto* row = std::get_if<ExpressionSpecs>(&item);
      if (row != nullptr) require_row_of(init.name.text, *row);
      std::ranges::copy(row != nullptr ? *row : ExpressionSpecs{std::get<ExpressionSpec>(item)},
                        std::back_inserter(elements));
    }
    return names_.numbers(elements);
  }

  void require_row_of(const std::string& pattern, const ExpressionSpecs& row) const {
    for (const std::string& name : learner().graph().weights(pattern)) {
      const Shape shape = learner().graph().variable(name).type.shape;
      if (row.size() == shape.columns) continue;
      throw Error(fmt::format("'{}' has shape {}, outputs by inputs, so this row needs {} numbers", name,
                              to_string(shape), shape.columns),
                  row.empty() ? Place() : row[0].place);
    }
  }

  void add_step(const StageSpec& spec) {
    Step step{.stage = build_stage(spec, names_), .borrowed = strings_of(spec.borrow.value_or(std::vector<Text>()))};
    step.loss = discrete_ ? discrete_->loss(spec.loss) : names_.value(spec.loss);
    if (spec.borrow && !spec.from) throw Error("'stage' needs the key 'from'", spec.origin.place);
    if (spec.from) {
      const std::string& from = spec.from->text;
      const auto named = std::ranges::find(file_.steps_, from, [](const Step& s) { return s.stage.name; });
      if (named != file_.steps_.end()) {
        step.source = static_cast<std::size_t>(named - file_.steps_.begin()) + 1;
      } else if (from == "init") {
        step.source = std::size_t{0};
      } else if (parents_.contains(from)) {
        step.source = parents_.at(from).graph.variables();
      } else {
        throw Error(fmt::format("no earlier stage is named '{}'", from), spec.from->place,
                    R"(give a stage's name, "init" or a .weft file)");
      }
    }
    file_.steps_.push_back(std::move(step));
  }

  void check_step(const StageSpec& spec, const Step& step) {
    const Graph graph = learner().graph();
    std::vector<Text> patterns = spec.freeze;
    for (const auto& [key, own] : {std::pair("train", spec.train), {"borrow", spec.borrow}}) {
      if (own && own->empty()) throw Error(fmt::format("'{}' names nothing", key), spec.origin.of(key));
      if (own) std::ranges::copy(*own, std::back_inserter(patterns));
    }
    for (const Text& pattern : patterns) blame(pattern.place, [&] { return graph.weights(pattern.text); });
    if (const auto* weights = std::get_if<std::vector<Variable>>(&step.source); weights != nullptr && spec.from) {
      const Model trial = learner().model().with_members(learner().model().sound_members());
      const auto names = blame(spec.from->place, [&] { return borrow(trial.graph, *weights, step.borrowed); });
      file_.notes_.push_back(fmt::format("from {} come the scaling and {}", spec.from->text, listed(names)));
      changed_.insert(names.begin(), names.end());
    }
    spec.origin.blame([&] { learner().check(step.loss, step.stage); });
    std::ranges::copy(trained_weights(step.loss, step.stage), std::inserter(changed_, changed_.end()));
  }

  void add_notes() {
    const Model& model = learner().model();
    std::ranges::copy(notes_on_data(learner()), std::back_inserter(file_.notes_));
    if (model.predictions.empty())
      file_.notes_.emplace_back("there is no [predict] table, so the model will hold weights alone");
    std::vector<std::string> idle = model.graph.weights();
    std::erase_if(idle, [&](const std::string& name) {
      return changed_.contains(name) || model.graph.variable(name).role == Variable::Role::frozen;
    });
    if (!idle.empty()) file_.notes_.push_back(fmt::format("no stage trains {}", listed(idle)));
  }

  /// The prediction of a plant's or a loaded net's input, from its output, is an inverse.
  void find_inversion() {
    for (const auto& [name, own, plant] : plants_) {
      if (design_ && own.input.text == design_->action && own.output.text == design_->outcome) design_->plant = plant;
      if (!design_ && declare_inverse(own.input.text, own.output.text, plant)) return;
    }
    if (design_) return learner().inverts(*design_);
    for (const auto& [name, net] : spec_.nets) {
      const auto* loaded = std::get_if<LoadedNetSpec>(&net);
      if (loaded != nullptr && declare_inverse(loaded->input.text, loaded->output.text, std::nullopt)) return;
    }
  }

  /// Returns false unless the model predicts `action` from `outcome`.
  bool declare_inverse(const std::string& action, const std::string& outcome, const std::optional<Plant>& plant) {
    const Model& model = learner().model();
    const auto inverse = std::ranges::find(model.predictions, action, &Prediction::group);
    if (inverse == model.predictions.end() ||
        std::ranges::count(dependencies({inverse->value}, Kind::input), outcome, &Value::name) == 0)
      return false;
    learner().inverts(action, outcome, plant, find_forward(action, outcome));
    return true;
  }

  /// A forward model is loaded with these groups, or is called on the measured action and gives the outcome's width.
  std::optional<Net> find_forward(const std::string& action, const std::string& outcome) {
    for (const auto& [name, net] : spec_.nets) {
      const auto* loaded = std::get_if<LoadedNetSpec>(&net);
      const bool fits = loaded != nullptr ? loaded->input.text == action && loaded->output.text == outcome
                                          : names_.has_mapped(name.text, action, names_.group(outcome).width());
      if (fits) return names_.net(name);
    }
    return std::nullopt;
  }

  ModelFile& file_;
  const ModelSpec& spec_;
  Names names_;
  std::vector<BoundPlant> plants_;
  std::map<std::string, Model> parents_;
  std::set<std::string> changed_;  // the weights that some stage trains or borrows
  std::optional<DiscreteAction> discrete_;
  std::optional<Inversion> design_;
};

ModelFile::ModelFile(const std::filesystem::path& path, const Overrides& overrides)
    : ModelFile(read_model_spec(path), overrides) {}

ModelFile::ModelFile(ModelSpec spec, const Overrides& overrides)
    : combine_(spec.combine.value_or(Combine::by_default)) {
  label_expressions(spec);
  const bool is_as_written =
      spec.origin.place.source && to_toml(parse_model_spec(*spec.origin.place.source)) == to_toml(spec);
  overrides.apply(spec);
  builder_ = std::make_shared<Builder>(*this, spec, overrides);
  builder_->build(overrides.table);
  learner_->set_recipe(is_as_written ? recipe_of(spec, overrides) : to_toml(spec));
  for (Step& step : steps_)
    step.stage.epochs =
        static_cast<std::size_t>(std::ceil(overrides.share_of_epochs * static_cast<double>(step.stage.epochs)));
}

std::size_t ModelFile::warmup() const {
  const Stage last = steps_.empty() ? Stage() : steps_.back().stage;
  return last.warmup.value_or(all) == all ? last.burn_in : last.warmup.value_or(0);
}

std::optional<HeldOut> ModelFile::out_of_fold() const {
  const std::optional<CrossValidation> validation = learner_->cross_validation(combine_);
  if (!validation) return std::nullopt;
  const Rows& rows = learner_->training_rows();
  return HeldOut{rows, validation->predict(learner_->table(), rows, warmup()), warmup()};
}

Value ModelFile::value(const std::string& expression) { return builder_->value(expression); }

Model ModelFile::train(const RunOptions& options, const std::function<void(const History&)>& on_stage) {
  const Graph graph = learner_->graph();
  std::vector<std::vector<Variable>> after_stages;
  for (const Step& step : steps_) {
    after_stages.push_back(graph.variables());
    if (const auto* stages = std::get_if<std::size_t>(&step.source))
      borrow(graph, after_stages[*stages], step.borrowed);
    if (const auto* weights = std::get_if<std::vector<Variable>>(&step.source)) borrow(graph, *weights, step.borrowed);
    const History& history = learner_->train(step.loss, step.stage, options);
    if (on_stage) on_stage(history);
    if (std::ranges::count(history.members, Ending::interrupted, &Outcome::ending) != 0) break;
  }
  return learner_->result(combine_);
}

}  // namespace weft
