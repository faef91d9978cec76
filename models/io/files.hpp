#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "weft/graph/ir/error.hpp"

namespace weft {

std::string read_bytes(const std::filesystem::path& path);
/// What a .gz file unpacks to.
std::string read_gzip(const std::filesystem::path& path);

/// Without byte-order marks, and with every line end as "\n".
Source as_text(Source utf8);
/// A UTF-8 file, as `as_text` gives it.
Source read_text(const std::filesystem::path& path);

/// Refuses text that is not UTF-8. `what` says what it is, as in "a column's name".
void require_utf8(const std::string& text, const std::string& what, const Place& place);

/// Eight hex digits that change with `settings` or with what any of `files` holds.
std::string fingerprint_of(const std::string& settings, const std::set<std::filesystem::path>& files);

/// Refuses a path that `write_atomically` could not write, so that work need not be done first to find out.
void require_writable(const std::filesystem::path& path);

/// Refuses to replace a file that does not begin with `banner`, as one that Weft wrote would.
void require_own_or_new(const std::filesystem::path& path, std::string_view banner);

/// Whatever happens meanwhile, the file holds either all of what it held before or all of `bytes`. A file that
/// cannot be replaced, such as a mount point, is overwritten while a whole copy lies beside it. A read-only one is
/// refused.
void write_atomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace weft
