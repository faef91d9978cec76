#include <fmt/core.h>

#include "options.hpp"
#include "output.hpp"
#include "weft/models/formats/weft_file.hpp"

namespace weft::cli {
namespace {

std::string as_text(const Comparison& c, const std::string& by) {
  const Spread percent = spread_of(c.percent_differences);
  std::vector<std::vector<std::string>> rows{{"  test of the errors", "statistic", "p"}};
  for (const auto& [key, title, result] : comparison_tests) {
    rows.push_back({std::string("  ") + title, brief((c.*result).statistic), brief((c.*result).p)});
  }
  return fmt::format("{}{}, {} rows: RMSE {} for A, {} for B; 100 (A - B) / A from {} to {}\n{}\n", c.column,
                     c.label.empty() ? "" : fmt::format(" where {} = {}", by, c.label), c.rows.size(), brief(c.rmse_a),
                     brief(c.rmse_b), brief(percent.least), brief(percent.greatest), aligned(rows));
}

class CompareCommand final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"compare", "Test whether two models' errors differ", "a.weft b.weft test.csv"};
  }

  void declare(Parser& parser) override {
    parser.file("A.weft", a_);
    parser.file("B.weft", b_);
    parser.file("DATA", data_);
    declare_warmup(parser, request_.warmup);
    declare_by(parser, request_.by);
    parser.flag("--rows", shows_rows_, "Print each row's predictions and their difference as CSV");
    declare_report(parser, report_);
    tables_.declare(parser);
  }

  [[nodiscard]] Footprint footprint() const override { return {{report_}}; }

  void run(const Invocation& invocation) override {
    check_output(report_, ".html", {a_, b_, data_});
    const Model a = load(a_);
    const Model b = load(b_);
    const std::vector<Comparison> comparisons = compare(a, b, tables_.read(data_), request_);
    write_report(report_, a_, invocation, [&](ReportOptions page) {
      page.warmup = request_.warmup;
      return report(comparisons, a_, b_, page);
    });
    if (shows_rows_) return print_table(invocation, row_by_row(comparisons));
    std::string text;
    for (const Comparison& comparison : comparisons) text += as_text(comparison, request_.by);
    print_result(invocation, as_json(comparisons), text + "A large p does not show that the models are alike.\n");
  }

 private:
  std::string a_;
  std::string b_;
  std::string data_;
  ScoreOptions request_;
  bool shows_rows_ = false;
  std::string report_;
  TableOptions tables_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace weft::cli
