#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "weft/graph/error.hpp"

namespace weft {

std::string read_bytes(const std::filesystem::path& path);

/// A UTF-8 file without its byte-order mark, and with every line end as "\n".
Source read_text(const std::filesystem::path& path);

/// Refuses text that is not UTF-8. `what` says what it is, as in "a column's name".
void require_utf8(const std::string& text, const std::string& what, const Place& place);

/// Eight hex digits that change with `settings` or with what any of `files` holds.
std::string fingerprint_of(const std::string& settings, const std::set<std::filesystem::path>& files);

/// Refuses a path that `write_atomically` could not write, so that work need not be done first to find out.
void require_writable(const std::filesystem::path& path);

/// Whatever happens meanwhile, the file holds either all of what it held before or all of `bytes`.
void write_atomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace weft
