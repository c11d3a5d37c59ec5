#include "tune/scores_page.h"

#include <fmt/core.h>

namespace mercer::tuning {

std::string beside_constant(const std::string& score, const std::string& constant) {
  return fmt::format("{} (best constant {})", score, constant);
}

void add_class_scores(const ClassScores& scores, Page::Table& table) {
  const auto add = [&](const char* name, std::optional<double> own, double constant) {
    if (!own) return;
    table.rows.push_back(
        {name, beside_constant(fmt::format("{:.4g}", *own), fmt::format("{:.4g}", constant))});
  };
  add("AUC", scores.auc, 0.5);
  add("log-loss", scores.log_loss, scores.constant_log_loss.value_or(0));
}

void add_class_scores(const ClassScores& scores, io::Json& object) {
  const auto add = [&](const char* key, std::optional<double> value) {
    object[key] = value ? io::Json(*value) : io::Json();
  };
  add("auc", scores.auc);
  add("log_loss", scores.log_loss);
  add("constant_log_loss", scores.constant_log_loss);
}

}  // namespace mercer::tuning
