#include "lab/ledger.h"

#include <mercer/errors.h>

#include <algorithm>
#include <unordered_map>

#include "lab/setting.h"

namespace mercer::lab {

Ledger::Ledger(Instance instance, std::uint64_t seed, const std::atomic<bool>* cancel)
    : instance_(std::move(instance)), seed_(seed), cancel_(cancel) {
  const Setting& setting = instance_.setting();
  is_found_.resize(setting.sampling == Sampling::signed_blocks ? 2 * setting.d : setting.d);
}

const std::atomic<bool>* Ledger::cancel_flag(const Oracle& oracle) {
  const std::lock_guard lock(oracle.ledger_->mutex_);
  return oracle.ledger_->cancel_;
}

void Ledger::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  cancel_ = nullptr;
}

void Ledger::charge_for_points(Index evaluations) {
  const std::lock_guard lock(mutex_);
  is_found_.assign(is_found_.size(), true);
  charge(static_cast<double>(evaluations));
}

double Ledger::missed() const {
  const std::lock_guard lock(mutex_);
  return static_cast<double>(std::count(is_found_.begin(), is_found_.end(), false)) /
         static_cast<double>(is_found_.size());
}

void Ledger::charge(double count) {
  if (is_closed_) refuse("this oracle's trial is over");
  if (cancel_ != nullptr && *cancel_) throw Cancelled();
  const std::optional<Index> budget = instance_.setting().budget;
  if (budget && count > static_cast<double>(*budget - evaluations_)) {
    throw BudgetExceeded(fmt::format("a query needs {:.0f} of the {} evaluations, and {} are left",
                                     count, *budget, *budget - evaluations_));
  }
  evaluations_ += static_cast<Index>(count);
}

const Setting& Oracle::setting() const { return ledger_->instance_.setting(); }
std::uint64_t Oracle::seed() const { return ledger_->seed_; }
Index Oracle::evaluations() const { return ledger_->evaluations(); }

std::vector<double> Oracle::targets() const {
  ledger_->has_shown_targets_ = true;
  return ledger_->instance_.targets();
}

std::optional<Index> Oracle::budget_left() const {
  const std::optional<Index> budget = setting().budget;
  return budget ? std::optional(*budget - evaluations()) : std::nullopt;
}

double Oracle::operator()(Index row, Index column) const {
  return entries({&row, 1}, {&column, 1}).front();
}

std::vector<double> Oracle::entries(Indices rows, Indices columns) const {
  if (rows.size() != columns.size()) {
    refuse("there are {} rows, but {} columns to go with them", rows.size(), columns.size());
  }
  check_row_numbers(rows, setting().m);
  check_row_numbers(columns, setting().m);
  Ledger& ledger = *ledger_;
  const std::lock_guard lock(ledger.mutex_);
  ledger.charge(static_cast<double>(rows.size()));
  const Indices blocks = ledger.instance_.blocks();
  std::vector<double> values(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) {
    values[k] = blocks[rows[k]] == blocks[columns[k]] ? setting().inside : setting().outside;
    const Index pair = ledger.pair_of(rows[k]);
    if (rows[k] != columns[k] && pair == ledger.pair_of(columns[k])) ledger.is_found_[pair] = true;
  }
  return values;
}

std::vector<double> Oracle::block(Indices rows, Indices columns) const {
  check_row_numbers(rows, setting().m);
  check_row_numbers(columns, setting().m);
  Ledger& ledger = *ledger_;
  const std::lock_guard lock(ledger.mutex_);
  const double count = static_cast<double>(rows.size()) * static_cast<double>(columns.size());
  if (!setting().budget) check_room("the query", count);
  ledger.charge(count);
  const auto [few, many] =
      std::minmax({rows, columns}, [](Indices a, Indices b) { return a.size() < b.size(); });
  constexpr Index several = -1;
  std::unordered_map<Index, Index> row_in;  // Of each pair, on the shorter side.
  for (const Index row : few) {
    Index& held = row_in.try_emplace(ledger.pair_of(row), row).first->second;
    if (held != row) held = several;
  }
  for (const Index row : many) {
    const auto other = row_in.find(ledger.pair_of(row));
    if (other != row_in.end() && other->second != row) ledger.is_found_[other->first] = true;
  }
  return ledger.instance_.block(rows, columns);
}

}  // namespace mercer::lab
