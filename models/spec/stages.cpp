#include "weft/models/spec/stages.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace weft {
namespace {

class StageReader {
 public:
  StageReader(const Setting& table, Names& names) : table_(table), names_(names) {}

  Stage read() && {
    // clang-format off
    table_.allow({"name", "loss", "train", "freeze", "from", "borrow", "optimizer", "rate", "momentum", "decay", "beta1",
                  "beta2", "epsilon", "evidence", "prior", "schedule", "clip", "keep_optimizer", "epochs", "batch",
                  "batches_per_epoch", "window", "segment", "burn_in", "warmup", "shuffle", "monitor", "target", "bits",
                  "stop_at_target", "patience", "until", "check_every", "own_starts"});
    // clang-format on
    if_given("name", [&](const Setting& s) { stage_.name = s.text(); });
    if_given("train", [&](const Setting& s) { stage_.train = s.texts(); });
    if_given("freeze", [&](const Setting& s) { stage_.freeze = s.texts(); });
    stage_.optimizer = read_optimizer();
    if_given("schedule",
             [&](const Setting& s) { stage_.schedule = Schedule(s.one_of({"constant", "cosine", "linear"})); });
    if_given("clip", [&](const Setting& s) { stage_.clip = names_.number(s); });
    if_given("keep_optimizer", [&](const Setting& s) { stage_.keep_optimizer = s.flag(); });
    read_pace();
    read_stop_rule();
    return std::move(stage_);
  }

 private:
  void if_given(const std::string& key, const std::function<void(const Setting&)>& use) const {
    if (const Setting* setting = table_.find(key)) use(*setting);
  }

  Method read_optimizer() {
    const std::vector<std::string> names{"adam", "sgd", "lm", "lbfgs"};
    const Setting* setting = table_.find("optimizer");
    const std::string& name = names[setting == nullptr ? 0 : setting->one_of(names)];
    only_for({"adam"}, {"beta1", "beta2", "epsilon"}, name);
    only_for({"sgd"}, {"momentum"}, name);
    only_for({"lm"}, {"evidence", "prior"}, name);
    only_for({"adam", "sgd"}, {"rate", "schedule", "clip", "batch", "batches_per_epoch", "window"}, name);
    if (name == "adam") {
      Adam adam;
      settings({{"rate", &adam.rate},
                {"beta1", &adam.beta1},
                {"beta2", &adam.beta2},
                {"epsilon", &adam.epsilon},
                {"decay", &adam.decay}});
      return adam;
    }
    if (name == "sgd") {
      Sgd sgd;
      settings({{"rate", &sgd.rate}, {"momentum", &sgd.momentum}, {"decay", &sgd.decay}});
      return sgd;
    }
    LevenbergMarquardt lm;
    if_given("decay", [&](const Setting& s) { lm.decay = names_.number(s); });
    if_given("evidence", [&](const Setting& s) { lm.evidence = s.flag(); });
    if_given("prior", [&](const Setting& s) { lm.prior = names_.number(s); });
    return name == "lm" ? Method(lm) : Lbfgs{lm.decay};
  }

  void only_for(const std::vector<std::string>& owners, const std::vector<std::string>& keys,
                const std::string& chosen) const {
    if (std::ranges::count(owners, chosen) != 0) return;
    for (const std::string& key : keys) {
      if_given(key, [&](const Setting& s) {
        throw Error(fmt::format("'{}' is not a setting of \"{}\"", key, chosen), s.key_place,
                    fmt::format("it needs optimizer = \"{}\"", fmt::join(owners, "\" or \"")));
      });
    }
  }

  /// Each is a number, or a list with one for each member.
  void settings(const std::map<std::string, double*>& targets) {
    for (const auto& [key, target] : targets) {
      const Setting* setting = table_.find(key);
      if (setting == nullptr) continue;
      if (setting->type != Setting::Type::list) {
        *target = names_.number(*setting);
        continue;
      }
      std::vector<double>& values = stage_.by_member[key];
      for (const Setting& item : setting->items()) values.push_back(names_.number(item));
      // The largest stands for the list where the optimiser checks its range, or asks whether it is used at all.
      if (!values.empty()) *target = std::ranges::max(values);
    }
  }

  void count(const std::string& key, std::size_t& target, std::size_t least) {
    if_given(key, [&](const Setting& s) { target = names_.count(s, least); });
  }

  std::size_t count_or_all(const Setting& setting, std::size_t least) {
    return setting.string == "all" ? all : names_.count(setting, least);
  }

  void read_pace() {
    count("epochs", stage_.epochs, 0);
    count("batches_per_epoch", stage_.batches_per_epoch, 1);
    count("segment", stage_.segment, 1);
    count("burn_in", stage_.burn_in, 0);
    if_given("own_starts", [&](const Setting& s) { stage_.own_starts = s.flag(); });
    count("window", stage_.window, 1);
    if_given("batch", [&](const Setting& s) { stage_.batch = count_or_all(s, 1); });
    if_given("warmup", [&](const Setting& s) { stage_.warmup = count_or_all(s, 0); });
    if_given("shuffle", [&](const Setting& s) {
      if (s.type == Setting::Type::text && s.one_of({"steps"}) == 0) {
        stage_.shuffle = Shuffle::steps;
      } else {
        stage_.shuffle = s.flag() ? Shuffle::records : Shuffle::none;
      }
    });
  }

  void read_stop_rule() {
    StopRule& rule = stage_.stop;
    if_given("monitor", [&](const Setting& s) { rule.monitor = names_.value(s); });
    if_given("target", [&](const Setting& s) { rule.target = names_.number(s); });
    if_given("bits", [&](const Setting& s) {
      if (rule.target) throw Error("give 'target' or 'bits', not both", s.key_place);
      rule.target = mse_of_bits(names_.number(s));
    });
    if_given("stop_at_target", [&](const Setting& s) { rule.at_target = s.flag(); });
    if_given("until", [&](const Setting& s) { rule.steep = s.one_of({"steep"}) == 0; });
    count("patience", rule.patience, 1);
    count("check_every", rule.every, 1);
  }

  const Setting& table_;
  Names& names_;
  Stage stage_;
};

}  // namespace

Stage read_stage(const Setting& table, Names& names) { return StageReader(table, names).read(); }

}  // namespace weft
