#pragma once

// Private to data/.

#include "weft/graph/ir/error.hpp"

namespace weft {

/// The bytes of a table as `as_text` gives them, from `encoding` or, if that is empty, from UTF-8. Bytes that are no
/// such text are refused, by the name of their format if it is a known one.
Source decode(Source bytes, const std::string& encoding);

}  // namespace weft
