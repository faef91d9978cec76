#include "weft/models/core/plants/simulator.hpp"

#include <algorithm>

#include <boost/algorithm/string.hpp>
#include <fmt/core.h>

#include "weft/models/core/plants/pool.hpp"
#include "weft/models/io/files.hpp"

namespace weft {
namespace {

/// Other files that a command names may be its outputs, which change with each run.
bool is_program(const std::filesystem::path& path) {
  constexpr std::array scripts{".py", ".m", ".jl", ".R", ".sh", ".awk", ".pl", ".js", ".lua", ".rb", ".jar"};
  std::error_code not_a_path;
  const std::filesystem::file_status status = std::filesystem::status(path, not_a_path);
  const bool runs = (status.permissions() & std::filesystem::perms::owner_exec) != std::filesystem::perms::none;
  return is_regular_file(status) && (runs || std::ranges::count(scripts, path.extension().string()) != 0);
}

std::shared_ptr<Pool> pool_of(const Simulator& simulator) {
  const std::lock_guard lock(simulator.running->mutex);
  return simulator.running->pool;
}

}  // namespace

std::string Simulator::fingerprint() const {
  std::vector<std::string> words;
  boost::split(words, command, boost::is_any_of(" \t'\""), boost::token_compress_on);
  std::set<std::filesystem::path> programs;
  std::ranges::copy_if(words, std::inserter(programs, programs.end()), is_program);
  return fingerprint_of(command, programs);
}

Plant Simulator::as_plant(std::string name, std::vector<std::string> inputs, std::vector<std::string> outputs) const {
  const std::lock_guard lock(running->mutex);
  std::shared_ptr<Pool>& pool = running->pool;
  if (!pool) {
    Simulator settings = *this;
    settings.running = nullptr;  // or the pool would keep itself alive
    pool = std::make_shared<Pool>(std::move(settings), name, inputs, outputs);
  }
  if (!pool->takes(inputs.size(), outputs.size()))
    throw Error(fmt::format("the simulator of '{}' must have the same number of columns wherever it is used", name));
  return Plant({.name = std::move(name),
                .inputs = std::move(inputs),
                .outputs = std::move(outputs),
                .simulate_all = std::bind_front(&Pool::simulate, pool),
                .concurrent = true,
                .confirm = std::bind_front(&Pool::confirm, pool)});
}

void Simulator::confirm() const {
  if (const auto pool = pool_of(*this)) pool->confirm();
}

std::string Simulator::last_result() const {
  const auto pool = pool_of(*this);
  return pool ? pool->last_result() : "";
}

void Simulator::spot_check(const std::vector<std::string>& results, const std::filesystem::path& source) const {
  if (const auto pool = pool_of(*this)) pool->spot_check(results, source);
}

}  // namespace weft
