#include "kernels/composite.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <utility>

#include "kernels/rules.h"

namespace mercer {
namespace {

void check_term_count(std::size_t terms) {
  if (std::cmp_less_equal(terms, Composite::most_terms)) return;
  throw std::invalid_argument(fmt::format(
      "with its brackets multiplied out, the kernel has over {} terms", Composite::most_terms));
}

/// Gathers terms, with each factor once and each product of them once.
class SumOfProducts {
 public:
  /// The kernel's terms, in the places that its factors have here.
  std::vector<Term> adopt(const Kernel& kernel) {
    const Composite composite = as_composite(kernel);
    std::vector<Index> places;
    for (const Factor& factor : composite.factors()) {
      places.push_back(std::ranges::find(factors_, factor) - factors_.begin());
      if (places.back() == std::ssize(factors_)) factors_.push_back(factor);
    }
    std::vector<Term> terms = composite.terms();
    for (Term& term : terms) term.factors = gather(places, term.factors);
    return terms;
  }

  void add(Term term) {
    std::ranges::sort(term.factors);
    const auto [found, is_new] = places_.emplace(term.factors, terms_.size());
    if (is_new) terms_.push_back({0, std::move(term.factors)});
    terms_[found->second].weight += term.weight;
    check_term_count(terms_.size());
  }

  Kernel finish() && {
    Composite composite(std::move(factors_), std::move(terms_));
    if (is_one_factor(composite) && is_plain(composite.factors().front()))
      return composite.factors().front().kernel;
    return composite;
  }

 private:
  std::vector<Factor> factors_;
  std::vector<Term> terms_;
  std::map<std::vector<Index>, std::size_t> places_;
};

}  // namespace

Composite::Composite() : parts_(std::make_shared<const Parts>()) {}

Composite::Composite(std::vector<Factor> factors, std::vector<Term> terms) {
  check_term_count(terms.size());
  for (const Term& term : terms) {
    if (!(term.weight >= 0 && term.weight < 1e150)) {
      throw std::invalid_argument(
          fmt::format("a kernel's weight must be finite and at least 0, not {}", term.weight));
    }
    if (std::ranges::any_of(term.factors,
                            [&](Index k) { return k < 0 || k >= std::ssize(factors); }))
      throw std::invalid_argument("a term names a factor that the kernel does not have");
  }
  Parts parts{std::move(factors), std::move(terms), {}, {}};
  for (const Factor& factor : parts.factors) {
    check_factor(factor);
    parts.maps.push_back(is_plain(factor) ? nullptr : std::make_shared<const FeatureMap>(factor));
    parts.scales.push_back(kernel_rules(factor.kernel).formula.value().scale);
  }
  parts_ = std::make_shared<const Parts>(std::move(parts));
}

const std::vector<Factor>& Composite::factors() const { return parts_->factors; }
const std::vector<Term>& Composite::terms() const { return parts_->terms; }

bool Composite::operator==(const Composite& other) const {
  return parts_ == other.parts_ || (terms() == other.terms() && factors() == other.factors());
}

KernelRules rules_of(const Composite& kernel) {
  KernelRules rules{.name = "composite", .is_listed = false, .formula = Formula{}};
  if (kernel.terms().empty()) {
    rules.fault = "a composite kernel is built from others, which only Python and C++ can do";
  }
  std::vector<std::optional<double>> diagonals;
  for (const Factor& factor : kernel.factors()) {
    const KernelRules own = kernel_rules(factor.kernel);
    rules.is_semidefinite = rules.is_semidefinite && own.is_semidefinite;
    rules.is_rough = rules.is_rough || own.is_rough;
    rules.takes_negatives = rules.takes_negatives && own.takes_negatives;
    diagonals.push_back(own.constant_diagonal);
  }
  if (std::ranges::count(diagonals, std::optional<double>()) > 0) return rules;
  double diagonal = 0;
  for (const Term& term : kernel.terms()) {
    double product = term.weight;
    for (const Index k : term.factors) product *= diagonals[k].value_or(1);
    diagonal += product;
  }
  rules.constant_diagonal = diagonal;
  return rules;
}

Composite as_composite(const Kernel& kernel) {
  const auto* composite = std::get_if<Composite>(&kernel);
  return composite != nullptr ? *composite : Composite({{kernel}}, {{1, {0}}});
}

bool is_one_factor(const Composite& kernel) {
  return kernel.factors().size() == 1 && kernel.terms() == std::vector<Term>{{1, {0}}};
}

Kernel applied(Factor factor) {
  check_factor(factor);
  return is_plain(factor) ? factor.kernel : Composite({std::move(factor)}, {{1, {0}}});
}

Kernel constant_kernel(double value) { return Composite({}, {{value}}); }

Kernel operator+(const Kernel& a, const Kernel& b) {
  SumOfProducts sum;
  for (const Kernel* side : {&a, &b}) {
    for (Term& term : sum.adopt(*side)) sum.add(std::move(term));
  }
  return std::move(sum).finish();
}

Kernel operator*(const Kernel& a, const Kernel& b) {
  SumOfProducts sum;
  const std::vector<Term> left = sum.adopt(a);
  const std::vector<Term> right = sum.adopt(b);
  for (const Term& one : left) {
    for (Term other : right) {
      other.weight *= one.weight;
      other.factors.insert(other.factors.end(), one.factors.begin(), one.factors.end());
      sum.add(std::move(other));
    }
  }
  return std::move(sum).finish();
}

Kernel operator*(double weight, const Kernel& kernel) { return constant_kernel(weight) * kernel; }

std::string identity_of(const Kernel& kernel) {
  const auto* composite = std::get_if<Composite>(&kernel);
  std::string text;
  if (const auto sequences = kernel_rules(kernel).sequences) return sequences->settings;
  if (composite == nullptr) return text;
  const auto add = [&](const auto& values) { text += fmt::format("[{}]", fmt::join(values, " ")); };
  for (const Factor& factor : composite->factors()) {
    const auto [gamma, coef0, degree] = parameters(factor.kernel);
    text += fmt::format("{} {} {} {} {}", name(factor.kernel), gamma, coef0, degree,
                        factor.warps.size());
    add(factor.columns);
    add(factor.gammas);
    for (const Warp& warp : factor.warps) {
      add(warp.knots);
      add(warp.values);
    }
    std::ranges::for_each(factor.map, add);
  }
  for (const Term& term : composite->terms()) {
    text += fmt::format("+{}", term.weight);
    add(term.factors);
  }
  return text;
}

std::string formula_text(const Composite& kernel) {
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> terms;
  for (const Term& term :
       std::span(kernel.terms()).first(std::min(most_shown, kernel.terms().size()))) {
    std::vector<std::string> words;
    if (term.weight != 1 || term.factors.empty())
      words.push_back(fmt::format("{:.3g}", term.weight));
    for (const Index k : term.factors) {
      const Factor& factor = kernel.factors()[k];
      const bool has_own_widths = !factor.gammas.empty() || !factor.map.empty();
      words.push_back(fmt::format("{}{}{}", name(factor.kernel),
                                  factor.warps.empty() && !has_own_widths ? "" : " (own widths)",
                                  factor.columns.empty() ? "" : " on chosen columns"));
    }
    terms.push_back(fmt::format("{}", fmt::join(words, " × ")));
  }
  if (kernel.terms().size() > most_shown)
    terms.push_back(fmt::format("{} more", kernel.terms().size() - most_shown));
  return fmt::format("{}", fmt::join(terms, " + "));
}

double column_distance(const Composite& kernel, Index column, double a, double b) {
  double total = 0;
  for (const Term& term : kernel.terms()) {
    for (const Index k : term.factors) {
      const FeatureMap* map = kernel.parts().maps[k].get();
      total += term.weight * kernel.parts().scales[k] *
               (map != nullptr ? map->distance(column, a, b) : std::abs(a - b));
    }
  }
  return total;
}

}  // namespace mercer
