#pragma once

#include "weft/models/report/html.hpp"
#include "weft/models/report/outline.hpp"

namespace weft::reporting {

/// A figure of the blocks from left to right, with a frame round each call of a net.
Html diagram(const Outline& outline);

}  // namespace weft::reporting
