/// From a Dataset to the numbers that `fit` and `predict` take, and from predictions back.
///
/// Data that does not suit throws FileError if it came from a file, and std::invalid_argument if it
/// came from memory. The message names the place and the value.
#pragma once

#include <mercer/dataset.h>
#include <mercer/matrix.h>
#include <mercer/model.h>
#include <mercer/problem.h>
#include <mercer/schema.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

/// A text column gets a feature for at most this many of its values, the commonest.
inline constexpr Index max_categories = 256;

/// A column is given by its name, or by its position counted from 1.
struct TrainingOptions {
  std::string target{};                    ///< By default, the last column but for `weight`.
  std::string weight{};                    ///< A column of row weights.
  std::optional<Task> task{};              ///< By default, it follows from the target's values.
  std::vector<std::string> ignore{};       ///< Columns to leave out.
  std::vector<std::string> categorical{};  ///< Columns whose values are categories, as spelt.
  bool standardise = true;                 ///< A table's numbers, and a regression target.
  bool zero_based = false;   ///< LIBSVM indices count from 0, even if index 0 never occurs.
  int threads = 0;           ///< As in `Options`.
  bool raw_columns = false;  ///< `standardise` is for the target alone.
  std::vector<std::string> numeric{};      ///< Columns of numbers that are no identifiers.
  std::vector<std::string> not_missing{};  ///< Texts such as "NA" that are categories or labels.
  std::optional<DateOrder> date_order{};   ///< By default, each column's dates must show it.
  bool one_based = false;                  ///< LIBSVM indices count from 1, so index 0 is an error.
  bool has_target = true;  ///< If not, the caller adds a table's targets and its task afterwards.
  bool takes_sequences = false;  ///< The column with the longest texts is the one feature.
};

struct EncodeOptions {
  enum class Purpose {
    predict,  ///< Features only, for every row.
    score,    ///< Targets too, if the data has them.
    certify,  ///< As in training: it needs targets and any weights, and drops rows with no target.
  };

  Purpose purpose = Purpose::predict;
  std::vector<std::string> targets{};     ///< Their columns, in place of the schema's.
  std::string weight{};                   ///< Its column, in place of the schema's.
  bool zero_based = false;                ///< As in training; for a schema with no `first_index`.
  int threads = 0;                        ///< As in `Options`.
  bool one_based = false;                 ///< Or else the file must show which.
  std::optional<DateOrder> date_order{};  ///< In place of the schema's.
  std::vector<std::string> keep{};        ///< Columns whose cells go to `EncodedData::kept`.
};

/// All the rows, where they were encoded in batches or only a share of them was (large_data.h).
struct WholeData {
  Index rows = 0;
  Index first_row = 0;  ///< Of the share.
  /// Each may take a pass over the data.
  std::function<double(const Kernel&)> scale_gamma{};
  std::function<std::map<double, Index>()> class_rows{};
};

/// Targets and weights in a mapped file.
struct MappedTargets {
  Targets targets{};
  std::shared_ptr<const void> owner{};
};

struct EncodedData {
  Matrix x{};
  /// Row-major targets in the model's units, or empty. For scoring, a missing one is NaN and a
  /// label that the model does not know is infinite.
  std::vector<double> y{};
  Index y_columns = 1;
  std::vector<double> weights{};        ///< One per row, or empty.
  Index gaps = 0;                       ///< Feature cells with no value.
  Index unseen_categories = 0;          ///< Cells whose category has no feature.
  std::vector<std::string> notes{};     ///< Sentences: what was chosen.
  std::vector<std::string> warnings{};  ///< Sentences that the user should be shown.
  /// Rising: those of the data that have no target. It stays empty under a memory limit.
  std::vector<Index> dropped_rows{};
  std::optional<MappedTargets> mapped{};  ///< In place of `y` and `weights`.
  std::optional<WholeData> whole{};
  std::vector<std::string> kept{};  ///< Row-major: the cells of `EncodeOptions::keep`, as spelt.

  [[nodiscard]] Targets targets() const {
    return mapped ? mapped->targets : Targets(y, weights, y_columns);
  }
  [[nodiscard]] Index total_rows() const { return whole ? whole->rows : x.rows(); }
};

struct EncodedDataset {
  EncodedData data{};
  Schema schema{};  ///< Put it in the fitted model with `with_schema`.
  Task task = Task::classify;
  std::vector<double> classes{};  ///< Rising: numeric labels, or 0, 1, … for `schema.labels`.
};

/// Chooses an encoding and applies it. Numbers are standardised (but 0/1 columns and LIBSVM
/// features stay as they are), dates become quantities with their cycles, text is one-hot encoded,
/// missing values are filled, identifiers and constant columns are left out, and so are rows with
/// no target and a last row of totals.
[[nodiscard]] EncodedDataset encode_for_training(const Dataset& data,
                                                 const TrainingOptions& options = {});

/// The same model, carrying `schema`.
[[nodiscard]] Model with_schema(const Model& model, Schema schema);

/// `options` for a file of new rows, whose header and separator are then told from what the model
/// knows of its columns, and not guessed from the other rows.
[[nodiscard]] ReadOptions reading_for(const Model& model, ReadOptions options = {});

/// Encodes new rows as the model's were. Columns match by name, or by position where either side
/// has no names. A category that training never saw sets none of its column's features.
[[nodiscard]] EncodedData encode(const Dataset& data, const Model& model,
                                 const EncodeOptions& options = {});

/// The text of one of `model.classes()`. Throws std::invalid_argument for any other number.
[[nodiscard]] std::string decode_label(const Model& model, double label);
/// A regression model's predictions, in the target's own units.
[[nodiscard]] std::vector<double> decode_targets(const Schema& schema,
                                                 std::vector<double> predictions);

/// For each target of a regression that was fitted with probabilities, the distance in its own
/// units within which the share `coverage` of the errors lie, by their Laplace distribution. Throws
/// std::invalid_argument for any other model, and unless 0 < coverage < 1.
[[nodiscard]] std::vector<double> error_margins(const Model& model, double coverage);

/// The same for each target of each row of `x`. An automatic model has them too, by split conformal
/// prediction. Its margins are wider where its errors are larger, and infinite if it held out too
/// few rows for that coverage.
[[nodiscard]] std::vector<double> error_margins(const Model& model, const MatrixView& x,
                                                double coverage, const Execution& execution = {});

/// The class that `text` names. Throws std::invalid_argument if there is none.
[[nodiscard]] double encode_label(const EncodedDataset& training, std::string_view text);
/// scikit-learn's "balanced" class weights: rows / (classes · rows of the class).
[[nodiscard]] std::map<double, double> balanced_class_weights(std::span<const double> labels);
/// The same from the number of rows that each label has.
[[nodiscard]] std::map<double, double> balanced_class_weights(
    const std::map<double, Index>& class_rows);
/// These two are of all the rows, of which `data` may hold a share.
[[nodiscard]] std::map<double, double> balanced_class_weights(const EncodedData& data);
[[nodiscard]] double scale_gamma(const EncodedData& data, const Kernel& kernel);

struct Score {
  Index rows = 0;                    ///< Those with a target. With none, the rest is empty.
  std::optional<double> accuracy{};  ///< Of a classifier, from 0 to 1.
  std::optional<double> rmse{};      ///< Of a regression, in the target's own units.

  /// Takes in the score of further rows.
  Score& operator+=(const Score& more);
};

/// Compares `model.predict(data.x)`, given as `predictions`, with `data.y`. Rows count equally.
[[nodiscard]] Score score(const Model& model, const EncodedData& data,
                          std::span<const double> predictions);

/// A model's score, beside that of the constant that does best on the same rows. AUC and log-loss
/// are of the rows whose labels the model knows.
struct ScoreSheet {
  Score model{};
  Score constant{};  ///< The commonest label, or the mean.
  std::optional<double>
      auc{};  ///< If the model has two outcomes and both occur. A constant's is ½.
  std::optional<double> log_loss{};  ///< If the model has probabilities. They count as ≥ 2⁻⁵².
  std::optional<double> constant_log_loss{};  ///< The entropy of the labels.
};

/// Scores a model on rows that come in batches.
class ScoreKeeper {
 public:
  /// Under a memory limit, the 16 bytes a row that AUC needs are kept in scratch.
  explicit ScoreKeeper(const Model& model, const Execution& execution = {});
  ScoreKeeper(const ScoreKeeper&) = delete;
  ScoreKeeper& operator=(const ScoreKeeper&) = delete;
  ~ScoreKeeper();

  /// Whether `add` needs all that `Model::predict_in_detail` gives, and not only the values.
  [[nodiscard]] bool needs_details() const;
  /// Takes the predictions for `data.x`.
  void add(const EncodedData& data, const Predictions& predictions);
  [[nodiscard]] ScoreSheet result();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mercer
