#pragma once

#include "weft/models/core/model.hpp"
#include "weft/models/report/html.hpp"

namespace weft::reporting {

/// Charts of how the predictions change as each input goes through the range that the model was trained on, with the
/// others held at typical values. Those come from `data` if there is any.
Html responses(const Model& model, const std::optional<Table>& data);

}  // namespace weft::reporting
