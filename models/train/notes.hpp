#pragma once

#include <string>
#include <vector>

#include "weft/models/train/learner.hpp"

namespace weft {

/// What the user should know of how the rows and columns were read, with one note for each kind of thing.
std::vector<std::string> notes_on_data(const Learner& learner);

}  // namespace weft
