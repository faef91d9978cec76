// FANN's side of the benchmark: logistic nets, from the same weights and on the same rows as Weft's.

#include <fstream>
#include <memory>
#include <stdexcept>

#include <floatfann.h>

#include "timing.hpp"

namespace benchmark {
namespace {

constexpr const char* usage = "usage: fann_peer train|stream ROWS WEIGHTS PASSES RATE MOMENTUM WIDTH...";

using Net = std::unique_ptr<fann, decltype(&fann_destroy)>;
using Rows = std::unique_ptr<fann_train_data, decltype(&fann_destroy_train)>;

Net make_net(const std::vector<unsigned>& widths, float rate, float momentum) {
  Net net(fann_create_standard_array(static_cast<unsigned>(widths.size()), widths.data()), fann_destroy);
  // FANN's sigmoid is 1 / (1 + exp(-2 * steepness * x)).
  constexpr float logistic_steepness = 0.5F;
  for (int layer = 1; layer < static_cast<int>(widths.size()); ++layer) {
    fann_set_activation_function_layer(net.get(), FANN_SIGMOID, layer);
    fann_set_activation_steepness_layer(net.get(), logistic_steepness, layer);
  }
  fann_set_training_algorithm(net.get(), FANN_TRAIN_INCREMENTAL);
  // FANN descends half the summed squared error, and `rate` is meant for the mean squared error.
  fann_set_train_error_function(net.get(), FANN_ERRORFUNC_LINEAR);
  fann_set_learning_rate(net.get(), 2 * rate / static_cast<float>(widths.back()));
  fann_set_learning_momentum(net.get(), momentum);
  return net;
}

/// As many nets as the file has weights for. It holds floats: each unit's weights, then its bias.
std::vector<Net> read_members(const std::string& path, const std::vector<unsigned>& widths, float rate,
                              float momentum) {
  std::ifstream file(path, std::ios::binary);
  std::vector<Net> members;
  while (file.peek() != std::ifstream::traits_type::eof()) {
    // Each is made anew, because fann_copy forgets the training algorithm.
    const Net& net = members.emplace_back(make_net(widths, rate, momentum));
    file.read(reinterpret_cast<char*>(net->weights), std::streamsize{sizeof(fann_type)} * net->total_connections);
  }
  if (members.empty() || file.fail()) throw std::runtime_error(path + " does not hold the weights of whole nets");
  return members;
}

void train_pass(fann* net, fann_train_data* rows) { fann_train_epoch(net, rows); }

void stream_pass(fann* net, fann_train_data* rows) {
  for (unsigned row = 0; row < rows->num_data; ++row) fann_run(net, rows->input[row]);
}

void run(const Arguments& arguments) {
  constexpr std::size_t first_width = 6;
  if (arguments.size() < first_width + 2 || (arguments[0] != "train" && arguments[0] != "stream")) {
    throw std::invalid_argument(usage);
  }
  const auto pass = arguments[0] == "train" ? train_pass : stream_pass;
  const Rows rows(fann_read_train_from_file(arguments[1].c_str()), fann_destroy_train);
  if (!rows) throw std::runtime_error("cannot read " + arguments[1]);
  const std::size_t passes = std::stoul(arguments[3]);
  std::vector<unsigned> widths;
  for (std::size_t n = first_width; n < arguments.size(); ++n) {
    widths.push_back(static_cast<unsigned>(std::stoul(arguments[n])));
  }
  const std::vector<Net> members = read_members(arguments[2], widths, std::stof(arguments[4]), std::stof(arguments[5]));

  const double seconds = seconds_of([&] {
    for (const Net& net : members) {
      for (std::size_t n = 0; n < passes; ++n) pass(net.get(), rows.get());
    }
  });
  double total_loss = 0;
  for (const Net& net : members) total_loss += fann_test_data(net.get(), rows.get());
  std::printf("{\"seconds\": %.9g, \"loss\": %.9g}\n", seconds, total_loss / static_cast<double>(members.size()));
}

}  // namespace
}  // namespace benchmark

int main(int argc, char** argv) { return benchmark::run_main(benchmark::run, argc, argv); }
