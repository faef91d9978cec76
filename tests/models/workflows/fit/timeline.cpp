// What a column of times does to the steps of a sequence.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "support.hpp"
#include "weft/models/data/clock.hpp"
#include "weft/models/data/dates.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using Positions = std::vector<std::size_t>;
using Texts = std::vector<std::string>;

Rows along(const Numbers& times) {
  Sequence sequence(true);
  sequence.time = "t";
  return Rows::all(Table({{"t", times}}), sequence);
}

Numbers seconds_since_first(const Texts& cells) {
  Numbers times = times_in({"when", cells});
  const double first = times[0];
  for (double& time : times) time -= first;
  return times;
}

/// y follows u through a lag, after `idle` steps in which nothing moves.
Table lag(std::size_t idle, std::size_t steps, double noise) {
  Random random(1);
  Numbers u(idle);
  Numbers y;
  while (u.size() < idle + steps) u.insert(u.end(), 5, random.uniform(-1, 1));
  double state = 0;
  for (const double input : u) y.push_back((state = 0.8 * state + 0.2 * input) + random.uniform(-noise, noise));
  return Table({{"u", u}, {"y", y}});
}

}  // namespace

TEST_CASE("dates and times are read as people write them") {
  CHECK(seconds_since_first({"2024-02-28", "2024-03-01 00:00:01.5", "2024-03-01T01:00:00+01:00"}) ==
        Numbers{0, 172'801.5, 172'800});
  CHECK(seconds_since_first({"01/03/2024", "02/03/2024", "03/03/2024"}) == Numbers{0, 86'400, 172'800});
  CHECK(seconds_since_first({"03/01/2024 11:00 AM", "03/01/2024 1:00 PM", "03/02/2024 12:00 AM"}) ==
        Numbers{0, 7200, 46'800});
  Texts months;
  for (int n = 0; n < 24; ++n) months.push_back(fmt::format("01/{:02}/{}", 1 + n % 12, 2020 + n / 12));
  CHECK(seconds_since_first(months)[1] == 31 * 86'400);
  CHECK(seconds_since_first({"31 Jan 2024", "1 Feb 2024"}) == Numbers{0, 86'400});
  CHECK(seconds_since_first({"23.00.00", "00.00.00", "01.00.00"}) == Numbers{0, 3600, 7200});
}

TEST_CASE("time puts the steps in order, and cuts them where it jumps") {
  const double missing = std::nan("");
  CHECK(along({0, 1.03, 1.98, 3.02, 4}).records == Positions{5});
  CHECK(along({0, 1, missing, 3, 4}).rows == Positions{0, 1, 2, 3, 4});
  CHECK(along({0, 0, 0, 1, 1, 1, 2, 2, 2}).rows.size() == 9);
  CHECK(along({4, 3, 2, 1}).rows == Positions{3, 2, 1, 0});
  CHECK(along({0, 1, 2, 3, 0, 1, 2}).records == Positions{4, 3});
  CHECK(along({0, 1, 2, 3, 40, 41, 42}).records == Positions{4, 3});

  const Rows bridged = along({0, 1, 2, 5, 6, 7});
  CHECK(bridged.rows == Positions{0, 1, 2, 2, 2, 3, 4, 5});
  CHECK(bridged.unscored == std::vector{false, false, false, true, true, true, false, false});
  CHECK_ERROR(along({0, 0.01, 0.1, 0.5, 2, 2.7, 9, 30}), "are uneven");
  CHECK_ERROR(along({0, 1, 2, 3, 4, 5, 0, 2, 4, 6}), "steps of 2 here, but elsewhere in steps of 1");
}

TEST_CASE("a clock is known by its name or by its even steps, and a warming temperature is none") {
  const Table table({{"T", Numbers{20, 26, 29, 30, 30.3, 30.4}},
                     {"n", Numbers{5, 10, 15, 20, 25, 30}},
                     {"Time (s)", Numbers{0, 1, 2, 3, 4, 5}}});
  CHECK(find_clock(table, true, table.names()) == "Time (s)");
  CHECK(find_clock(table, true, {"T", "n"}) == "n");
  CHECK(find_clock(table, true, {"T"}).empty());
}

TEST_CASE("a falling ramp, an inlet's temperature and a setting that is a time are no clocks") {
  const Table table({{"level", Numbers{30, 25, 20, 15, 10, 5}},
                     {"t_in", Numbers{20, 26, 29, 30, 30.3, 30.4}},
                     {"dwell time", Numbers{5, 5, 5, 5, 8, 8}}});
  CHECK(find_clock(table, true, table.names()).empty());
  CHECK(is_named_as_time("t [ms]"));
}

TEST_CASE("a long record may have a label only where little happens") {
  Table table = lag(200, 8200, 0.01);
  Texts modes(table.rows(), "run");
  std::fill_n(modes.begin(), 100, "start");
  table.add({"mode", modes});
  CHECK(fit(table, {.targets = {"y"}, .sequence = true}).held_out.columns[0].rmse < 0.01);
}

TEST_CASE("a record with dropouts or a restart gives the model that the whole one gives") {
  for (const char* name : {"record_gaps", "record_restart"}) {
    CAPTURE(name);
    const Fitted fitted = fit(rows_of(name), {.targets = {"y"}, .sequence = true});
    CHECK(fitted.held_out.columns[0].rmse < 0.008);
    const Folder folder;
    save(fitted.model, folder / "m.weft");
    const Model model = load(folder / "m.weft");
    CHECK(score(model, rows_of("record"))[0].columns[0].rmse < 0.006);
    CHECK_ERROR(score(model, rows_of("record_other_step")), "steps of 0.02 here, but the model's step is 0.01");

    const Table record = rows_of("record");
    Positions newest_first = Rows::all(record, {}).rows;
    std::ranges::reverse(newest_first);
    CHECK(to_csv(predict(model, record.only(newest_first))) == to_csv(predict(model, record).only(newest_first)));
  }
}

TEST_CASE("a record that idles at first is scored on all of its rows") {
  const Fitted fitted = fit(lag(9000, 3000, 0.01), {.targets = {"y"}, .sequence = true});
  CHECK_FALSE(fitted.mean_is_as_good);
  CHECK(fitted.held_out.rows >= 11'950);
  CHECK(fitted.held_out.columns[0].rmse == near(0.01 / std::sqrt(3), 0.1));
}

TEST_CASE("a linear system is saved where it predicts better than the nets") {
  const Fitted fitted = fit(lag(0, 200, 0.01), {.targets = {"y"}, .sequence = true});
  CHECK(fitted.held_out.columns[0].rmse <= fitted.linear.columns[0].rmse);
  CHECK_CONTAINS(fitted.notes.back(), "the model is a linear system");
  CHECK(fitted.model.recipe.find("tanh") == std::string::npos);
}

TEST_CASE("an input that is ramped is kept beside a clock, and another clock's name is not passed over in silence") {
  Table table = lag(0, 200, 0.01);
  Numbers seconds(200);
  std::iota(seconds.begin(), seconds.end(), 0);
  Numbers oven;
  for (const double t : seconds) oven.push_back(20 + t / 10);
  table.add({"oven_C", oven});
  CHECK(find_clock(table, true, {"oven_C"}).empty());
  const Table without_clock = table;
  table.add({"time", seconds});
  const Model model = fit(table, {.targets = {"y"}, .sequence = true}).model;
  CHECK(model.input_columns() == Texts{"u", "oven_C"});
  CHECK_CONTAINS(as_json(run_eval(model, without_clock)), "there is no column 'time'");
}

TEST_CASE("the model of a stable system stays bounded while its inputs are held") {
  const Table table = rows_of("heater");
  const Model model = fit(table, {.targets = {"temp"}, .sequence = true}).model;
  Table held;
  for (const std::string& name : model.input_columns()) held.add({name, Numbers(3000, table.column(name).number(300))});
  const Numbers measured = table.column("temp").numbers();
  CHECK(std::abs(predict(model, held).column("temp").number(2999)) < 2 * std::ranges::max(measured));
}

}  // namespace weft::test
