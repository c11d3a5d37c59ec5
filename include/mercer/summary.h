/// What a model holds and how data was encoded, as the command shows them: in words and tables for
/// people, and in JSON for programs. None of it computes a kernel entry.
#pragma once

#include <mercer/encoding.h>
#include <mercer/model.h>
#include <mercer/page.h>

#include <optional>
#include <string>
#include <string_view>

namespace mercer {

/// "classify", "regress", "one-class" or "transform".
[[nodiscard]] std::string_view task_name(Task task);

/// "rbf, gamma 0.5".
[[nodiscard]] std::string describe(const Kernel& kernel);
/// "kernel rbf, gamma 0.5, loss hinge, C 1".
[[nodiscard]] std::string describe(const Problem& problem);
/// Its problem, but for what a model from a LIBSVM file does not know.
[[nodiscard]] std::string describe(const Model& model);

/// How the fit went, with a name and a value in each row. `budget` is the one that it had.
[[nodiscard]] Page::Table fit_table(const Model& model, std::optional<Index> budget = {});
/// The same for a certificate on that many rows.
[[nodiscard]] Page::Table certificate_table(const Certificate& certificate, Index rows,
                                            std::optional<Index> budget = {});

/// The first table has a name and a value in each row, and the last has any columns' encodings.
[[nodiscard]] Page::Section summarise(const Model& model);
[[nodiscard]] Page::Section summarise(const EncodedDataset& training);

/// Each is one object, with the keys in docs/reference/command.md. What is unknown is null, and
/// numbers that JSON lacks are the strings "nan", "inf" and "-inf".
[[nodiscard]] std::string summary_json(const Model& model);
[[nodiscard]] std::string summary_json(const EncodedDataset& training);
[[nodiscard]] std::string to_json(const Problem& problem);
[[nodiscard]] std::string to_json(const Schema& schema);

}  // namespace mercer
