/// What the targets that read data share: options from one byte, and the claims on a training set.
#pragma once

#include <mercer/mercer.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <optional>

#include "claims.h"
#include "data/matrix_rows.h"

namespace mercer::fuzz {

using Choices = std::bitset<8>;

inline ReadOptions read_options(Choices choices) {
  ReadOptions options{.max_bytes = 1 << 17};
  if (choices[0]) options.format = choices[1] ? DataFormat::libsvm : DataFormat::table;
  if (choices[2]) options.header = choices[1];
  if (choices[3]) options.missing = {"-1"};
  return options;
}

inline TrainingOptions training_options(Choices choices) {
  TrainingOptions options{.standardise = !choices[4]};
  if (choices[5]) options.task = choices[1] ? Task::classify : Task::regress;
  if (choices[6]) options.categorical = {"1"};
  if (choices[7]) options.weight = "2";
  if (choices[3]) options.not_missing = {"NA"};
  return options;
}

/// A constant model will do, since encoding looks only at a model's shape and schema.
inline Model model_for(const EncodedDataset& training) {
  const Index classes = std::ssize(training.classes);
  ModelParts parts;
  parts.support_vectors = Matrix(std::vector<double>{}, 0, training.data.x.columns());
  parts.intercepts.resize(classes == 0 ? 1 : classes * (classes - 1) / 2);
  parts.problem.loss = classes == 0 ? Loss(Squared{}) : Loss(Hinge{});
  parts.training_rows = training.data.x.rows();
  parts.classes = training.classes;
  parts.schema = training.schema;
  return Model(std::move(parts));
}

/// In the precision of `b`.
inline bool have_equal_values(const MatrixView& a, const MatrixView& b) {
  const auto equal = [](const auto& p, const auto& q) {
    return std::ranges::equal(p.values, q.values,
                              [](auto u, auto v) { return static_cast<decltype(v)>(u) == v; });
  };
  return a.columns() == b.columns() && std::visit(equal, a.storage(), b.storage());
}

/// A saved model must encode the rows again exactly.
inline void check_training_set(const Dataset& data, const EncodedDataset& training) {
  const EncodedData& first = training.data;
  check_contents(first.x);
  const Targets targets = first.targets();
  claim(first.x.rows() == std::ssize(targets.values), "each row has a target");
  claim(std::ranges::all_of(targets.values, [](double y) { return std::isfinite(y); }),
        "targets are finite");

  const Model model = from_bytes(to_bytes(model_for(training)));
  const EncodedData again = encode(data, model, {.purpose = EncodeOptions::Purpose::certify});
  claim(have_equal_values(again.x, first.x), "the model gives the same features");
  claim(std::ranges::equal(again.y, targets.values), "the model gives the same targets");
  claim(std::ranges::equal(again.weights, targets.weights), "the model gives the same weights");
}

/// Reads, encodes and checks. Nothing if the data is refused.
template <class Read>
std::optional<EncodedDataset> checked_training_set(Read read, Choices choices,
                                                   const Execution& execution = {}) {
  std::optional<Dataset> data;
  EncodedDataset training;
  try {
    training = encode_for_training(data.emplace(read()), training_options(choices), {}, execution);
  } catch (const FileError& refusal) {
    claim_printable(refusal);
    return {};
  }
  check_training_set(*data, training);
  return training;
}

}  // namespace mercer::fuzz
