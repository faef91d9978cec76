#include "weft/models/report/diagram.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "weft/models/report/page.hpp"
#include "weft/models/report/placement.hpp"
#include "weft/models/report/text.hpp"

namespace weft::reporting {
namespace {

constexpr double widest_text = 150;
constexpr double line_height = 14;

struct Look {
  const char* style;
  const char* meaning;
};

Look look_of(Block::Role role) {
  constexpr std::array<Look, 5> looks{{{"columns", "columns"},
                                       {"fixed", "no weights"},
                                       {"trained", "trained"},
                                       {"frozen", "frozen"},
                                       {"plant", "plant"}}};
  return looks.at(static_cast<std::size_t>(role));
}

Box size_of(const Block& block) {
  double width = 1.1 * width_of(block.title);
  for (const std::string& note : block.notes) width = std::max(width, 0.9 * width_of(note));
  return {std::round(std::clamp(width, 40.0, widest_text)) + 14,
          line_height * static_cast<double>(std::max<std::size_t>(block.notes.size(), 2) + 1) + 8};
}

Html rectangle(const std::string& style, const Box& box) {
  return Html::of(R"(<rect class="{}" rx="4" x="{}" y="{}" width="{}" height="{}"/>)", style, box.x, box.y, box.width,
                  box.height);
}

Html draw(const Block& block, const Box& box) {
  Html result = rectangle(std::string("block ") + look_of(block.role).style, box);
  double y = box.middle() + 4 - line_height * static_cast<double>(block.notes.size()) / 2;
  const auto write = [&](const char* style, const std::string& text) {
    result += Html::of(R"(<text class="{}" x="{}" y="{}">{}</text>)", style, box.x + box.width / 2, y,
                       shortened(text, widest_text));
    y += line_height;
  };
  write("name", block.title);
  for (const std::string& note : block.notes) write("small", note);
  return result;
}

/// The height nearest to the start at which a link can run past the boxes between its ends.
double clear_level(const Box& from, const Box& to, const std::vector<Box>& boxes) {
  const auto is_clear = [&](double y) {
    return std::ranges::none_of(boxes, [&](const Box& box) {
      return box.x > from.right() && box.right() < to.x && y > box.y - 6 && y < box.bottom() + 6;
    });
  };
  if (!is_clear(from.middle()) && is_clear(to.middle())) return to.middle();
  for (int distance = 0;; ++distance) {
    for (const double y : {from.middle() + distance, from.middle() - distance}) {
      if (is_clear(y)) return y;
    }
  }
}

/// A link that leads on goes from side to side, and one that leads back hangs beneath. `drawing` grows to hold it.
Html route(const Box& from, const Box& to, const std::vector<Box>& obstacles, Box& drawing) {
  const auto make_room = [&](double y) {
    drawing.height = std::max(drawing.bottom(), y) - std::min(drawing.y, y);
    drawing.y = std::min(drawing.y, y);
  };
  if (to.x <= from.right()) {
    const double start = from.x + from.width / 2 + (&from == &to ? 12 : 0);
    const double end = to.x + to.width / 2 - (&from == &to ? 12 : -22);
    const double depth = std::max(from.bottom(), to.bottom()) + 22 + std::abs(start - end) / 40;
    make_room(depth);
    return Html::of("M{0} {1}C{0} {2:.1f} {3} {2:.1f} {3} {4}", start, from.bottom(), depth, end, to.bottom());
  }
  const double level = clear_level(from, to, obstacles);
  const double bend = std::min(column_gap, to.x - from.right()) - 6;
  // Links from above arrive above, so that their heads stay apart.
  const double arrival = to.middle() + std::round(std::clamp((level - to.middle()) / 6, -18.0, 18.0));
  const auto swerve = [&](double x, double y, double to_y) {
    return Html::of("H{0}C{1} {2} {1} {3} {4} {3}", x, x + bend / 2, y, to_y, x + bend);
  };
  make_room(level);
  const Html leaving = level == from.middle() ? Html() : swerve(from.right(), from.middle(), level);
  return Html::of("M{} {}{}{}H{}", from.right(), from.middle(), leaving, swerve(to.x - bend - 6, level, arrival), to.x);
}

Html legend(const Outline& outline) {
  std::set<Block::Role> roles;
  for (const Block& block : outline.blocks) roles.insert(block.role);
  Html keys;
  for (const Block::Role role : roles)
    keys += Html::of(R"(<span><i class="key {}"></i>{}</span> )", look_of(role).style, look_of(role).meaning);
  if (std::ranges::any_of(outline.links, &Link::delayed))
    keys += Html::of(R"(<span><i class="dashes"></i>from an earlier step</span>)");
  return Html::of(R"(<div class="legend">{}</div>)", keys);
}

Html arrowhead(const char* id, const char* colour) {
  return Html::of(R"(<marker id="{}" markerUnits="userSpaceOnUse" markerWidth="7" markerHeight="6" refX="7" refY="3" )"
                  R"(orient="auto"><path d="M0 0L7 3L0 6z" fill="{}"/></marker>)",
                  id, colour);
}

}  // namespace

Html diagram(const Outline& outline) {
  if (outline.blocks.empty()) return {};
  std::vector<Box> sizes;
  for (const Block& block : outline.blocks) sizes.push_back(size_of(block));
  const Placement placed(outline, sizes);

  Html body = arrowhead("flow", "#555") + arrowhead("delay", "#d55e00");
  std::vector<Box> obstacles = placed.blocks;
  for (const auto& [net, frame] : placed.nets) {
    obstacles.push_back(frame);
    obstacles.push_back({width_of(net), 12, frame.x + 8, frame.y + 4});
    body += rectangle("net", frame) + Html::of(R"(<text class="start" x="{}" y="{}">{}</text>)", frame.x + 8,
                                               frame.y + 15, shortened(net, frame.width - 8));
  }
  Box drawing = placed.whole;
  for (const auto& [from, to, delayed] : outline.links) {
    body += Html::of(R"~(<path class="{0}" marker-end="url(#{0})" d="{1}"/>)~", delayed ? "delay" : "flow",
                     route(placed.blocks[from], placed.blocks[to], obstacles, drawing));
  }
  for (std::size_t n = 0; n < sizes.size(); ++n) body += draw(outline.blocks[n], placed.blocks[n]);

  constexpr std::array captions{
      "Each equation or layer, with its width in brackets.",
      "Each layer, with its width in brackets. Equations without weights are folded into those that read them.",
      "Each layer, with its width in brackets. Nets of many layers are drawn whole."};
  const Html svg =
      Html::of(R"(<svg width="{0}" viewBox="-2 {1:.0f} {0} {2:.0f}" role="img" aria-label="graph">{3}</svg>)",
               drawing.width + 4, drawing.y - 6, drawing.height + 12, body);
  return figure(legend(outline) + svg, captions.at(static_cast<std::size_t>(outline.detail)));
}

}  // namespace weft::reporting
