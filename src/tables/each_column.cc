#include "tables/each_column.h"

#include <algorithm>
#include <exception>
#include <iterator>

#include "compute/buffer.h"
#include "compute/parallel.h"

namespace mercer::io {

void add_log(EncodedData more, EncodedData& log) {
  log.gaps += more.gaps;
  log.unseen_categories += more.unseen_categories;
  std::ranges::move(more.notes, std::back_inserter(log.notes));
  std::ranges::move(more.warnings, std::back_inserter(log.warnings));
}

void for_each_column(Index columns, Index rows, EncodedData& log,
                     const std::function<void(Index, EncodedData&)>& work) {
  struct Outcome {
    EncodedData log;
    std::exception_ptr failure;
  };
  constexpr Index operations_per_cell = 10;
  const Index grain = grain_for(operations_per_cell * rows);
  std::vector<Outcome> outcomes(ceil_div(columns, grain));
  parallel_for(columns, grain, [&](Index begin, Index end) {
    Outcome& outcome = outcomes[begin / grain];
    try {
      for (Index column = begin; column < end; ++column) work(column, outcome.log);
    } catch (...) {
      outcome.failure = std::current_exception();
    }
  });
  for (Outcome& outcome : outcomes) {
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    add_log(std::move(outcome.log), log);
  }
}

}  // namespace mercer::io
