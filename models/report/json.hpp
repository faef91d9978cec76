#pragma once

#include "weft/models/workflows/compare.hpp"
#include "weft/models/workflows/fit/fit.hpp"
#include "weft/models/workflows/invert/invert.hpp"
#include "weft/models/workflows/search/search.hpp"
#include "weft/models/workflows/search/study.hpp"
#include "weft/models/workflows/train.hpp"
#include "weft/models/workflows/use.hpp"

// Each result as one JSON object, in which a number that is not finite is null.
namespace weft {

std::string as_json(const Fitted& fitted);
std::string as_json(const Inverted& inverted);
std::string as_json(const Trained& trained);
std::string as_json(const SearchResult& search);
std::string as_json(const StudyResult& study);
std::string as_json(const Predicted& predicted);
std::string as_json(const Evaluated& evaluated);
std::string as_json(const std::vector<Comparison>& comparisons);
std::string as_json(const Table& table);
/// What it holds, with its weights.
std::string as_json(const Model& model);

}  // namespace weft
