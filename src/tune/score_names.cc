#include <fmt/core.h>
#include <mercer/scoring.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "io/text.h"

namespace mercer {

Scoring parse_scoring(std::string_view text) {
  using enum Scoring;
  static const std::map<std::string, Scoring> known{{"accuracy", accuracy},
                                                    {"balanced_accuracy", balanced_accuracy},
                                                    {"roc_auc", roc_auc},
                                                    {"roc_auc_ovo", roc_auc},
                                                    {"auc", roc_auc},
                                                    {"log_loss", log_loss},
                                                    {"mean_squared_error", squared_error},
                                                    {"root_mean_squared_error", squared_error},
                                                    {"mse", squared_error},
                                                    {"rmse", squared_error},
                                                    {"r2", squared_error},
                                                    {"mean_absolute_error", absolute_error},
                                                    {"mae", absolute_error},
                                                    {"marginal_likelihood", marginal_likelihood}};
  std::string key = io::ascii_lowercase(text);
  std::ranges::replace(key, '-', '_');
  const auto found = known.find(key.starts_with("neg_") ? key.substr(4) : key);
  if (found != known.end()) return found->second;
  throw std::invalid_argument(
      fmt::format("{} is not one of the scores: accuracy, balanced_accuracy, roc_auc, log_loss, "
                  "rmse, mae and marginal_likelihood",
                  io::quote(text)));
}

void check_scoring(Scoring scoring, bool classifies) {
  const bool is_for_numbers = scoring == Scoring::squared_error ||
                              scoring == Scoring::absolute_error ||
                              scoring == Scoring::marginal_likelihood;
  if (scoring == Scoring::usual || is_for_numbers != classifies) return;
  if (classifies)
    throw std::invalid_argument("that score is for regression, and the target has classes");
  throw std::invalid_argument(
      fmt::format("{} is for classes, and this is a regression",
                  scoring == Scoring::log_loss ? "the log-loss" : "that score"));
}

}  // namespace mercer
