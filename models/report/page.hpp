#pragma once

#include <vector>

#include "weft/models/report/html.hpp"
#include "weft/models/report/report.hpp"

// The parts of a page. One that is given nothing to show is empty, and so is the section around it.
namespace weft::reporting {

using Cells = std::vector<std::string>;

Html paragraph(const std::string& text);
Html section(const std::string& heading, const Html& body);
Html figure(const Html& body, const std::string& caption);

/// The first row is the heading. The first `labels` columns are text, and the others numbers. A column with nothing
/// beneath its heading is left out.
Html table(const std::vector<Cells>& rows, std::size_t labels = 1);

/// Names with their values, less those that have none.
using Facts = std::vector<std::pair<std::string, std::string>>;
Html list(const Facts& facts);

/// The whole document. It ends with the settings: those in `options`, then `more`, then the text of a model file.
std::string page(const ReportOptions& options, const Html& body, const Facts& more = {},
                 const std::string& recipe = {});

}  // namespace weft::reporting
