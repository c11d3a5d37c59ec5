/// The sentences of reports and certificates.
#pragma once

#include <string>
#include <vector>

#include "report/outcome.h"

namespace mercer {

/// The model, with the reason, notes and warnings that its outcome calls for.
[[nodiscard]] ModelParts worded(Fitted fitted, const Options& options);

[[nodiscard]] std::vector<std::string> notes_on(const GapFacts& gap);

/// A report from a file that has no facts gets those that its sentences stated.
void recover_facts(Report& report);

}  // namespace mercer
