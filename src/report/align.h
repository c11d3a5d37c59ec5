/// Tables for a terminal.
#pragma once

#include <string>
#include <vector>

namespace mercer::pages {

/// Rows of cells as printable text, with the columns lined up.
[[nodiscard]] std::string align(const std::vector<std::vector<std::string>>& rows);

}  // namespace mercer::pages
