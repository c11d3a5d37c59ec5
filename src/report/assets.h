/// What every HTML page carries. cmake/PageAssets.cmake writes the definitions.
#pragma once

#include <string_view>

namespace mercer::pages::assets {

extern const std::string_view library;  ///< Chart.js, under its licence's banner.
extern const std::string_view script;   ///< page.js.
extern const std::string_view style;    ///< page.css.
/// A Content-Security-Policy that allows those three, by their hashes, and nothing else.
extern const std::string_view policy;

}  // namespace mercer::pages::assets
