#pragma once

#include <set>

#include "weft/models/core/model.hpp"

// A model's graph as its author thinks of it: groups of columns, equations and layers, and no primitives.
namespace weft::reporting {

struct Block {
  enum class Role : std::uint8_t { columns, fixed, trained, frozen, plant };

  Role role = Role::fixed;
  std::string net;  // empty outside any
  std::string title;
  std::vector<std::string> notes;
};

struct Link {
  auto operator<=>(const Link&) const = default;

  std::size_t from;
  std::size_t to;
  bool delayed = false;
};

/// What gets a block of its own. The rest is folded into the blocks that read it.
enum class Detail : std::uint8_t { equations, layers, nets };

struct Outline {
  Detail detail;
  /// Each comes after those that it reads, as far as loops allow.
  std::vector<Block> blocks;
  std::set<Link> links;
};

/// In the finest detail that is few enough blocks to read.
Outline outline_of(const Model& model);

}  // namespace weft::reporting
