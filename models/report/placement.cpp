#include "weft/models/report/placement.hpp"

#include <algorithm>
#include <numeric>

namespace weft::reporting {
namespace {

/// Boxes by the number that links know them by.
using Boxes = std::map<std::size_t, Box>;

/// Stacks the boxes in columns about one centre line, and returns the room that they take.
Box arrange(Boxes& boxes, const std::set<Link>& links) {
  constexpr double row_gap = 18;
  std::map<std::size_t, std::size_t> rank;
  for (const auto& [from, to, delayed] : links) {
    if (from < to && boxes.contains(from) && boxes.contains(to)) rank[to] = std::max(rank[to], rank[from] + 1);
  }
  std::map<std::size_t, Box> columns;
  Box whole;
  for (auto& [id, box] : boxes) {
    Box& column = columns[rank[id]];
    box.y = column.height > 0 ? column.height + row_gap : 0;
    column = {std::max(column.width, box.width), box.bottom()};
    whole.height = std::max(whole.height, column.height);
  }
  for (auto& [position, column] : columns) {
    column.x = whole.width > 0 ? whole.width + column_gap : 0;
    whole.width = column.right();
  }
  for (auto& [id, box] : boxes) {
    box.x = columns[rank[id]].x;
    box.y += (whole.height - columns[rank[id]].height) / 2;
  }
  return whole;
}

/// For each block, the last block of its call of a net, which comes after all that the call reads.
std::vector<std::size_t> calls_of(const Outline& outline) {
  std::vector<std::size_t> call(outline.blocks.size());
  std::iota(call.begin(), call.end(), 0);
  for (const auto& [from, to, delayed] : outline.links) {
    const std::string& net = outline.blocks[from].net;
    if (net.empty() || net != outline.blocks[to].net) continue;
    const auto [earlier, later] = std::minmax({call[from], call[to]});
    std::ranges::replace(call, earlier, later);
  }
  return call;
}

}  // namespace

Placement::Placement(const Outline& outline, std::vector<Box> sizes) : blocks(std::move(sizes)) {
  constexpr double padding = 8;
  constexpr double heading = 22;
  const std::vector<std::size_t> call = calls_of(outline);
  std::map<std::size_t, Boxes> members;
  for (std::size_t n = 0; n < blocks.size(); ++n) members[call[n]][n] = blocks[n];

  Boxes frames;
  for (auto& [id, own] : members) {
    const Box inside = arrange(own, outline.links);
    // As much room beneath as above keeps the blocks on the centre line, and leaves space for loops.
    frames[id] = outline.blocks[id].net.empty() ? inside : Box{inside.width + 2 * padding, inside.height + 2 * heading};
  }
  std::set<Link> between;
  for (const Link& link : outline.links) between.insert({call[link.from], call[link.to]});
  whole = arrange(frames, between);

  for (const auto& [id, frame] : frames) {
    const std::string& net = outline.blocks[id].net;
    if (!net.empty()) nets.emplace_back(net, frame);
    for (const auto& [n, box] : members[id]) {
      blocks[n].x = frame.x + box.x + (net.empty() ? 0 : padding);
      blocks[n].y = frame.y + box.y + (net.empty() ? 0 : heading);
    }
  }
}

}  // namespace weft::reporting
