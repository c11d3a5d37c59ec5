/// A chart as page.js and Python read it.
#pragma once

#include <mercer/page.h>

#include <map>
#include <string>

namespace mercer::pages {

/// For each name of a series, the number of its colour and marker.
using Looks = std::map<std::string, int>;

/// Names that share a chart differ in look, and other names do too as far as there are colours.
[[nodiscard]] Looks choose_looks(const Page& page);

/// Throws std::invalid_argument if the members of a series differ in length.
[[nodiscard]] std::string chart_json(const Chart& chart, const Looks& looks);

}  // namespace mercer::pages
