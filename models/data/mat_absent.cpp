// Takes the place of mat.cpp in a build without matio.

#include "weft/models/data/mat.hpp"

namespace weft {

Table read_mat(const std::filesystem::path& path, const std::string& /*pattern*/) {
  throw Error("'" + path.string() + "' is a MAT-file, and this Weft was built without matio", {},
              "export the table as CSV, or install matio and build again with -Dmat=enabled");
}

}  // namespace weft
