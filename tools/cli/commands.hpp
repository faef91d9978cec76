#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft::cli {

/// The arguments of all commands; each uses some.
struct Arguments {
  std::string model;
  std::string other_model;
  std::string data;
  std::string output;
  bool json = false;

  std::optional<std::uint64_t> seed;
  std::size_t threads = 0;
  std::vector<std::string> constants;  // NAME=VALUE
  bool interpret = false;
  std::string wav;

  std::vector<std::string> targets;
  std::vector<std::string> inputs;
  std::string group;
  bool sequence = false;

  std::size_t warmup = 0;
  std::optional<double> interval;
  std::string by;
  bool rows = false;

  bool gradients = false;
  std::size_t unroll = 0;
  std::size_t stage = 0;

  std::optional<std::size_t> seeds;
  std::vector<std::string> only;
};

void fit(const Arguments& arguments);
void train(const Arguments& arguments);
void data(const Arguments& arguments);
void graph(const Arguments& arguments);

void predict(const Arguments& arguments);
void eval(const Arguments& arguments);
void show(const Arguments& arguments);

void compare(const Arguments& arguments);
void study(const Arguments& arguments);

}  // namespace weft::cli
