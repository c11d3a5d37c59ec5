/// The counts that a summary gives, both in its tables and in its JSON.
#pragma once

#include <mercer/encoding.h>
#include <mercer/model.h>

#include <algorithm>
#include <vector>

namespace mercer::summary {

/// Those of all the cells too.
inline Index count_support_vectors(const ModelParts& parts) {
  Index count = parts.support_vectors.rows();
  for (const Expansion& cell : parts.partition.cells) count += cell.support_vectors.rows();
  return count;
}

/// A cosine and a sine for each frequency, which a transformer joins into one.
inline Index count_random_features(const ModelParts& parts) {
  const Index each = parts.problem.task == Task::transform ? 1 : 2;
  return parts.fourier ? each * parts.fourier->frequencies.rows() : 0;
}

inline std::vector<Index> count_class_rows(const EncodedDataset& training) {
  const std::vector<double>& classes = training.classes;
  std::vector<Index> counts(classes.size());
  if (training.task != Task::classify) return counts;
  for (const double label : training.data.targets().values)
    ++counts[std::ranges::lower_bound(classes, label) - classes.begin()];
  return counts;
}

}  // namespace mercer::summary
