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
#include "weft/models/spec/data_section.hpp"
#include "weft/models/spec/design_section.hpp"
#include "weft/models/spec/discrete_section.hpp"
#include "weft/models/spec/equations.hpp"
#include "weft/models/spec/notes.hpp"
#include "weft/models/spec/stages.hpp"
#include "weft/models/train/objective.hpp"

namespace weft {
namespace {

Setting given_by_caller(const std::string& key, const std::string& expression) {
  const auto source = std::make_shared<const Source>(Source{key + "=" + expression, expression});
  return {
      .type = Setting::Type::text, .key = key, .key_place = {source}, .place = {source, 1, 1}, .string = expression};
}

/// The text of a model file, under a note of what the caller has changed.
std::string recipe_of(const Setting& document, const Overrides& overrides) {
  std::vector<std::string> changes;
  if (overrides.seed) changes.push_back(fmt::format("--seed {}", *overrides.seed));
  for (const auto& [name, expression] : overrides.constants)
    changes.push_back("--set " + toml_of(fmt::format("{}={}", name, expression)));
  return (changes.empty() ? "" : fmt::format("# With {}\n", fmt::join(changes, " "))) + document.place.source->text;
}

}  // namespace

void Overrides::apply(Setting& document) const {
  Setting changes;
  if (seed) changes.children.push_back(given_by_caller("seed", std::to_string(*seed)));
  std::vector<std::string> known;
  for (const Setting& constant : document.entries("let")) known.push_back(constant.key);
  for (const auto& [name, expression] : constants) {
    if (std::ranges::count(known, name) == 0) {
      throw Error(fmt::format("there is no '{}' under [let]", name), document.place, suggest(name, known));
    }
    changes.children.push_back({.key = "let", .children = {given_by_caller(name, expression)}});
  }
  for (const auto& [key, values] : format) {
    Setting list{.type = Setting::Type::list, .key = key};
    for (const std::string& value : values) list.children.push_back(given_by_caller(key, value));
    changes.children.push_back({.key = "data", .children = {list}});
  }
  document.overlay(changes);
}

std::string Overrides::identity() const {
  std::string text =
      fmt::format("{} {} {}", WEFT_VERSION, seed ? std::to_string(*seed) : "", toml_of(DataFile{.format = format}));
  for (const auto& [name, expression] : constants) text += fmt::format("{}={}\n", name, expression);
  for (const auto& [name, simulator] : simulators) text += fmt::format("{}={}\n", name, simulator.fingerprint());
  return text;
}

class ModelFile::Reader {
 public:
  Reader(ModelFile& file, const Setting& document, const Overrides& overrides)
      : file_(file),
        document_(document),
        names_(document.entries("let")),
        plants_(read_plants(document, overrides.plants, overrides.simulators)) {}

  Value value(const Setting& expression) { return names_.value(expression); }

  /// The file and the document need last only until this returns.
  void read(const std::optional<Table>& given) {
    file_.sources_ = {document_.place.source->name};
    const Setting* stages = document_.find("stage");
    const std::vector<Setting> tables = stages == nullptr ? std::vector<Setting>() : stages->items();
    file_.learner_ = std::make_unique<Learner>(make_learner(document_, plants_, names_, load_parents(tables), given));
    for (const char* key : {"file", "validation"}) {
      const Setting* source = document_.at("data").find(key);
      if (source != nullptr && source->type == Setting::Type::text) file_.sources_.push_back(source->path());
    }
    names_.attach(learner());
    add_groups(document_, plants_, names_);
    add_nets();
    for (const Setting& entry : document_.entries("predict")) {
      const Group target = blame_key(entry, [&] { return names_.group(entry.key); });
      learner().predicts(target.name, names_.value(entry));
    }
    for (const Setting& table : tables) add_step(table);
    for (const Setting& entry : document_.entries("init")) {
      blame_key(entry, [&] { learner().graph().initialize(entry.key, read_init(entry)); });
    }
    find_inversion();
    for (std::size_t n = 0; n < tables.size(); ++n) check_step(tables[n], file_.steps_[n]);
    add_notes();
    if (const Setting* combine = document_.find("combine")) {
      file_.combine_ =
          std::array{Combine::mean, Combine::best, Combine::trimmed}.at(combine->one_of({"mean", "best", "trimmed"}));
    }
  }

 private:
  [[nodiscard]] Learner& learner() const { return *file_.learner_; }

  template <class Action>
  static std::invoke_result_t<Action> blame_key(const Setting& setting, Action action) {
    return Setting{.place = setting.key_place}.blame(action);
  }

  Group group_at(const Setting& table, const char* key) {
    const Setting& name = table.at(key);
    return name.blame([&] { return names_.group(name.text()); });
  }

  Model load_from(const Setting& path) {
    return path.blame([&] { return load(file_.sources_.emplace_back(path.path())); });
  }

  /// Loads the files that stages borrow from, and returns their groups.
  std::vector<Group> load_parents(const std::vector<Setting>& stages) {
    std::vector<Group> groups;
    for (const Setting& stage : stages) {
      const Setting* from = stage.find("from");
      if (from == nullptr || !from->text().ends_with(".weft")) continue;
      const Model& parent = parents_.emplace(from->text(), load_from(*from)).first->second;
      std::ranges::copy(parent.groups, std::back_inserter(groups));
    }
    return groups;
  }

  Net loaded_net(const Setting& table) {
    table.allow({"from", "input", "output"});
    const Model model = load_from(table.at("from"));
    const Group input = group_at(table, "input");
    const Group output = group_at(table, "output");
    return table.blame([&] {
      require_same_labels(model, {input, output});
      return Net(table.key,
                 with_scaling(as_net(model, table.key, input.columns(), output.columns()).frozen(), input, output));
    });
  }

  void add_nets() {
    for (const auto& [plant, table] : plants_) {
      const std::string action = group_at(table, "input").name;
      const std::string outcome = group_at(table, "output").name;
      names_.add_net(table, table.blame([&, &bound = plant] { return learner().connect(bound, action, outcome); }));
    }
    for (const Setting& table : document_.entries("net")) {
      names_.add_net(table, table.find("from") != nullptr ? loaded_net(table) : net_of_equations(table, names_));
    }
    for (const Setting& table : document_.entries("discrete")) {
      if (discrete_) throw Error("only one action can be discrete", table.key_place);
      discrete_.emplace(table, names_, learner().model());
    }
    for (const Setting& table : document_.entries("design")) {
      if (design_ || discrete_)
        throw Error("a model can have only one table of [design] or [discrete]", table.key_place);
      design_ = read_design(table, names_, learner());
    }
  }

  Init read_init(const Setting& setting) {
    if (setting.type == Setting::Type::table) {
      if (setting.entries().size() == 1 && setting.find("uniform") == nullptr) {
        throw Error("a weight's start is a number, an array or { uniform = a }", setting.key_place,
                    "a pattern with dots needs quotes");
      }
      setting.allow({"uniform"});
      return Uniform{names_.number(setting.at("uniform"))};
    }
    if (setting.type != Setting::Type::list) return names_.number(setting);
    std::vector<double> elements;
    for (const Setting& row : setting.children) {
      for (const Setting& element : row.items()) elements.push_back(names_.number(element));
      if (row.type != Setting::Type::list) continue;
      for (const std::string& name : learner().graph().weights(setting.key)) {
        const Shape shape = learner().graph().variable(name).type.shape;
        if (row.children.size() == shape.columns) continue;
        throw Error(fmt::format("'{}' has shape {}, outputs by inputs, so this row needs {} numbers", name,
                                to_string(shape), shape.columns),
                    row.place);
      }
    }
    return elements;
  }

  void add_step(const Setting& table) {
    Step step{.stage = read_stage(table, names_)};
    step.loss = discrete_ ? discrete_->loss(table.at("loss")) : names_.value(table.at("loss"));
    if (const Setting* patterns = table.find("borrow")) {
      std::ignore = table.at("from");
      step.borrowed = patterns->texts();
    }
    if (const Setting* from = table.find("from")) {
      const auto named = std::ranges::find(file_.steps_, from->text(), [](const Step& s) { return s.stage.name; });
      if (named != file_.steps_.end()) {
        step.source = static_cast<std::size_t>(named - file_.steps_.begin()) + 1;
      } else if (from->text() == "init") {
        step.source = std::size_t{0};
      } else if (parents_.contains(from->text())) {
        step.source = parents_.at(from->text()).graph.variables();
      } else {
        throw Error(fmt::format("no earlier stage is named '{}'", from->text()), from->place,
                    R"(give a stage's name, "init" or a .weft file)");
      }
    }
    file_.steps_.push_back(std::move(step));
  }

  void check_step(const Setting& table, const Step& step) {
    const Graph graph = learner().graph();
    for (const char* key : {"train", "freeze", "borrow"}) {
      const Setting* patterns = table.find(key);
      if (patterns == nullptr) continue;
      if (patterns->items().empty() && key != std::string("freeze")) {
        throw Error(fmt::format("'{}' names nothing", key), patterns->place);
      }
      for (const Setting& pattern : patterns->items()) pattern.blame([&] { return graph.weights(pattern.text()); });
    }
    if (const auto* weights = std::get_if<std::vector<Variable>>(&step.source)) {
      const Model trial = learner().model().with_members(learner().model().sound_members());
      const auto names = table.at("from").blame([&] { return borrow(trial.graph, *weights, step.borrowed); });
      file_.notes_.push_back(fmt::format("from {} come the scaling and {}", table.at("from").text(), listed(names)));
      changed_.insert(names.begin(), names.end());
    }
    table.blame([&] { learner().check(step.loss, step.stage); });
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
    if (design_) {
      for (const auto& [plant, table] : plants_) {
        if (table.at("input").text() == design_->action && table.at("output").text() == design_->outcome)
          design_->plant = plant;
      }
      return learner().inverts(*design_);
    }
    std::vector<Setting> systems = document_.entries("plant");
    std::ranges::copy_if(document_.entries("net"), std::back_inserter(systems),
                         [](const Setting& s) { return s.find("from") != nullptr; });
    const Model& model = learner().model();
    for (std::size_t n = 0; n < systems.size(); ++n) {
      const std::string& action = systems[n].at("input").text();
      const std::string& outcome = systems[n].at("output").text();
      const auto inverse = std::ranges::find(model.predictions, action, &Prediction::group);
      if (inverse == model.predictions.end()) continue;
      if (std::ranges::count(dependencies({inverse->value}, Kind::input), outcome, &Value::name) == 0) continue;
      return learner().inverts(action, outcome, n < plants_.size() ? std::optional(plants_[n].plant) : std::nullopt,
                               find_forward(action, outcome));
    }
  }

  /// A forward model is loaded with these groups, or is called on the measured action and gives the outcome's width.
  std::optional<Net> find_forward(const std::string& action, const std::string& outcome) {
    for (const Setting& table : document_.entries("net")) {
      const bool fits = table.find("from") != nullptr
                            ? table.at("input").text() == action && table.at("output").text() == outcome
                            : names_.has_mapped(table.key, action, names_.group(outcome).width());
      if (fits) return names_.net(table.key);
    }
    return std::nullopt;
  }

  ModelFile& file_;
  const Setting& document_;
  Names names_;
  std::vector<BoundPlant> plants_;
  std::map<std::string, Model> parents_;
  std::set<std::string> changed_;  // the weights that some stage trains or borrows
  std::optional<DiscreteAction> discrete_;
  std::optional<Inversion> design_;
};

ModelFile::ModelFile(const std::filesystem::path& path, const Overrides& overrides)
    : ModelFile(Setting::read(path), overrides) {}

ModelFile::ModelFile(Setting document, const Overrides& overrides) {
  document.allow({"precision", "seed", "members", "combine", "data", "columns", "let", "net", "plant", "discrete",
                  "design", "init", "predict", "stage"});
  overrides.apply(document);
  reader_ = std::make_shared<Reader>(*this, document, overrides);
  reader_->read(overrides.table);
  learner_->set_recipe(recipe_of(document, overrides));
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

Value ModelFile::value(const std::string& expression) { return reader_->value(given_by_caller("value", expression)); }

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
