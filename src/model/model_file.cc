// Saving and loading: which of a model's parts go in the header, and which in the arrays.
#include "model/model_file.h"

#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/model.h>
#include <mercer/version.h>

#include <deque>
#include <stdexcept>

#include <mercer/files.h>
#include "io/spool.h"
#include "io/text.h"
#include "model/libsvm_file.h"
#include "model/model_file_container.h"
#include "model/model_file_json.h"
#include "model/small_numbers.h"
#include "tables/schema_check.h"

namespace mercer {
namespace {

using io::Json;

constexpr bool is_little_endian = std::endian::native == std::endian::little;

/// What is added to the model's own expansion. Another form needs another name.
std::string_view kind_of(const ModelParts& parts) {
  return parts.is_in_kernel_space() ? "kernel_expansion"
         : parts.fourier            ? "fourier_features"
                                    : "cells";
}

template <class T>
std::string type_name() {
  return fmt::format("{}{}", std::is_floating_point_v<T> ? "float" : "int", 8 * sizeof(T));
}

/// Lays arrays end to end, each at a multiple of 8 bytes, and describes them for the header. It
/// borrows them.
class ArrayWriter {
 public:
  template <class T>
  [[nodiscard]] Json add(std::span<const T> values) {
    Json place{{"type", type_name<T>()}, {"offset", size_}, {"count", values.size()}};
    if constexpr (is_little_endian) {
      pieces_.emplace_back(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    } else {
      io::append_little_endian(made_.emplace_back(), values);
      pieces_.emplace_back(made_.back());
    }
    size_ += (values.size_bytes() + 7) / 8 * 8;
    return place;
  }

  [[nodiscard]] Json add(const MatrixView& matrix) {
    Json json = std::visit([this](const auto& rows) { return add_rows(rows); }, matrix.storage());
    json["rows"] = matrix.rows();
    json["columns"] = matrix.columns();
    return json;
  }

  [[nodiscard]] std::span<const std::string_view> pieces() const { return pieces_; }

 private:
  template <class T>
  Json add_features(std::span<const T> values) {
    constexpr std::size_t worth_packing = 4096;
    const int bits = values.size() < worth_packing ? 0 : io::bits_to_hold(values);
    if (bits == 0) return add(values);
    Json place{{"type", bits == 1 ? "bit" : "uint8"},
               {"as", type_name<T>()},
               {"offset", size_},
               {"count", values.size()}};
    pieces_.emplace_back(made_.emplace_back(io::pack_numbers(values, bits)));
    size_ += (made_.back().size() + 7) / 8 * 8;
    return place;
  }

  template <class T>
  Json add_rows(const DenseRows<T>& rows) {
    return {{"layout", "dense"}, {"values", add_features(rows.values)}};
  }

  template <class T, class I>
  Json add_rows(const CsrRows<T, I>& rows) {
    return {{"layout", "csr"},
            {"values", add_features(rows.values)},
            {"indices", add(rows.indices)},
            {"offsets", add(rows.offsets)}};
  }

  std::vector<std::string_view> pieces_;
  std::deque<std::string> made_;
  std::size_t size_ = 0;
};

/// Checks each array against the bytes that are there before it allocates anything.
class ArrayReader {
 public:
  /// With an `owner` of the bytes, matrices point into them.
  ArrayReader(std::string_view bytes, std::shared_ptr<const void> owner)
      : bytes_(bytes), unread_(bytes.size()), owner_(std::move(owner)) {}

  template <class T>
  [[nodiscard]] std::vector<T> array(const Json& place) {
    return io::read_little_endian<T>(take<T>(place));
  }

  [[nodiscard]] Matrix matrix(const Json& json) {
    const std::string layout = io::read_text(json.at("layout"));
    const Json& values = json.at("values");
    const bool single =
        io::read_text(values.at(values.contains("as") ? "as" : "type")) == type_name<float>();
    if (layout == "dense") return single ? dense<float>(json) : dense<double>(json);
    if (layout != "csr") io::refuse_unknown("matrix layout", layout);
    if (holds<std::int32_t>(json.at("indices"))) {
      return single ? csr<float, std::int32_t>(json) : csr<double, std::int32_t>(json);
    }
    return single ? csr<float, std::int64_t>(json) : csr<double, std::int64_t>(json);
  }

 private:
  using Owners = std::vector<std::shared_ptr<const void>>;

  template <class T>
  static bool holds(const Json& place) {
    return io::read_text(place.at("type")) == type_name<T>();
  }

  [[nodiscard]] std::string_view take(const Json& place, std::size_t bits) {
    const std::size_t offset = io::read_count(place.at("offset"));
    const std::size_t count = io::read_count(place.at("count"));
    if (offset > bytes_.size() || count > 8 * (bytes_.size() - offset) / bits) {
      throw std::invalid_argument("an array reaches beyond the end of the file");
    }
    const std::size_t size = (count * bits + 7) / 8;
    if (size > unread_) throw std::invalid_argument("the arrays overlap");
    unread_ -= size;
    return bytes_.substr(offset, size);
  }

  template <class T>
  [[nodiscard]] std::string_view take(const Json& place) {
    if (!holds<T>(place)) throw std::invalid_argument("an array is not of type " + type_name<T>());
    return take(place, 8 * sizeof(T));
  }

  /// In place if the bytes have an owner. `owners` gets whatever keeps them.
  template <class T>
  [[nodiscard]] std::span<const T> held(const Json& place, Owners& owners) {
    const std::string type = io::read_text(place.at("type"));
    if constexpr (std::is_floating_point_v<T>) {
      if (type == "bit" || type == "uint8") {
        const int bits = type == "bit" ? 1 : 8;
        const io::HeldBytes values =
            io::unpack_numbers<T>(take(place, bits), io::read_count(place.at("count")), bits);
        owners.push_back(values.owner);
        return values.as<T>();
      }
    }
    if (!owner_) {
      const auto values = std::make_shared<const std::vector<T>>(array<T>(place));
      owners.push_back(values);
      return *values;
    }
    const io::HeldBytes values{take<T>(place)};
    if (reinterpret_cast<std::uintptr_t>(values.view.data()) % alignof(T) != 0)
      throw std::invalid_argument("an array does not start at a multiple of 8 bytes");
    owners.push_back(owner_);
    return values.as<T>();
  }

  template <class T>
  [[nodiscard]] Matrix dense(const Json& json) {
    const auto owners = std::make_shared<Owners>();
    const std::span<const T> values = held<T>(json.at("values"), *owners);
    return {MatrixView(values, io::read_count(json.at("rows")), io::read_count(json.at("columns"))),
            owners};
  }

  template <class T, class I>
  [[nodiscard]] Matrix csr(const Json& json) {
    const auto owners = std::make_shared<Owners>();
    const CsrRows<T, I> rows{held<T>(json.at("values"), *owners),
                             held<I>(json.at("indices"), *owners),
                             held<I>(json.at("offsets"), *owners)};
    return {MatrixView(rows, std::ssize(rows.offsets) - 1, io::read_count(json.at("columns"))),
            owners};
  }

  std::string_view bytes_;
  std::size_t unread_;
  std::shared_ptr<const void> owner_;
};

Json write_expansion(const Expansion& expansion, ArrayWriter& arrays) {
  return {{"support_vectors", arrays.add(expansion.support_vectors)},
          {"support", arrays.add<Index>(expansion.support)},
          {"class_sizes", arrays.add<Index>(expansion.class_sizes)},
          {"coefficients", arrays.add<double>(expansion.coefficients)},
          {"intercepts", arrays.add<double>(expansion.intercepts)}};
}

Expansion read_expansion(const Json& json, ArrayReader& arrays) {
  return {.support_vectors = arrays.matrix(json.at("support_vectors")),
          .support = arrays.array<Index>(json.at("support")),
          .class_sizes = arrays.array<Index>(json.at("class_sizes")),
          .coefficients = arrays.array<double>(json.at("coefficients")),
          .intercepts = arrays.array<double>(json.at("intercepts"))};
}

Json write_partition(const Partition& partition, ArrayWriter& arrays) {
  Json json{{"splits", Json::array()}, {"cells", Json::array()}};
  for (const Split& split : partition.splits) {
    json["splits"].push_back(
        {{"column", split.column},
         {"score", split.column < 0 ? write_expansion(split.score, arrays) : Json()},
         {"threshold", io::write_real(split.threshold)},
         {"width", io::write_real(split.width)},
         {"below", split.below},
         {"above", split.above}});
  }
  for (const Expansion& cell : partition.cells)
    json["cells"].push_back(write_expansion(cell, arrays));
  return json;
}

Partition read_partition(const Json& json, ArrayReader& arrays) {
  Partition partition;
  for (const Json& split : json.at("splits")) {
    const Json& score = split.at("score");
    partition.splits.push_back(
        {.column = io::read_integer(split.at("column")),
         .score = score.is_null() ? Expansion{} : read_expansion(score, arrays),
         .threshold = io::read_real(split.at("threshold")),
         .width = io::read_real(split.at("width")),
         .below = io::read_integer(split.at("below")),
         .above = io::read_integer(split.at("above"))});
  }
  for (const Json& cell : json.at("cells")) partition.cells.push_back(read_expansion(cell, arrays));
  return partition;
}

Json write_calibration(const Calibration& calibration, ArrayWriter& arrays) {
  return {{"slopes", arrays.add<double>(calibration.slopes)},
          {"offsets", arrays.add<double>(calibration.offsets)},
          {"laplace_scales", arrays.add<double>(calibration.laplace_scales)},
          {"density_marks", arrays.add<double>(calibration.density_marks)}};
}

Calibration read_calibration(const Json& json, ArrayReader& arrays) {
  return {.slopes = arrays.array<double>(json.at("slopes")),
          .offsets = arrays.array<double>(json.at("offsets")),
          .laplace_scales = arrays.array<double>(json.at("laplace_scales")),
          .density_marks = arrays.array<double>(json.at("density_marks"))};
}

Json write_insight(const Insight& insight, ArrayWriter& arrays) {
  return {{"bend", io::write_real(insight.bend)},
          {"sharpness", io::write_real(insight.sharpness)},
          {"spread", write_expansion(insight.spread, arrays)},
          {"errors", arrays.add<double>(insight.errors)},
          {"importances", arrays.add<double>(insight.importances)}};
}

Insight read_insight(const Json& json, ArrayReader& arrays) {
  return {.bend = io::read_real(json.at("bend")),
          .sharpness = io::read_real(json.at("sharpness")),
          .spread = read_expansion(json.at("spread"), arrays),
          .errors = arrays.array<double>(json.at("errors")),
          .importances = arrays.array<double>(json.at("importances"))};
}

Json write_online(const OnlineState& state, ArrayWriter& arrays) {
  return {{"queue", arrays.add<Index>(state.queue)},
          {"later_sums", arrays.add<double>(state.later_sums)},
          {"allowances", arrays.add<double>(state.allowances)},
          {"largest_weight", io::write_real(state.largest_weight)},
          {"largest_diagonal", io::write_real(state.largest_diagonal)}};
}

OnlineState read_online(const Json& json, ArrayReader& arrays) {
  return {.queue = arrays.array<Index>(json.at("queue")),
          .later_sums = arrays.array<double>(json.at("later_sums")),
          .allowances = arrays.array<double>(json.at("allowances")),
          .largest_weight = io::read_real(json.at("largest_weight")),
          .largest_diagonal = io::read_real(json.at("largest_diagonal"))};
}

ModelParts read_parts(const Json& header, ArrayReader arrays) {
  const std::string kind = io::read_text(header.at("kind"));
  if (kind != "kernel_expansion" && kind != "fourier_features" && kind != "cells") {
    io::refuse_unknown("kind", kind);
  }
  ModelParts parts{read_expansion(header, arrays)};
  parts.problem = io::read_problem(header.at("problem"));
  parts.training_rows = io::read_count(header.at("training_rows"));
  parts.classes = arrays.array<double>(header.at("classes"));
  if (header.contains("partition")) parts.partition = read_partition(header["partition"], arrays);
  if (header.contains("fourier")) {
    parts.fourier = {arrays.matrix(header["fourier"].at("frequencies")),
                     arrays.array<double>(header["fourier"].at("weights"))};
  }
  if (header.contains("calibration")) {
    parts.calibration = read_calibration(header["calibration"], arrays);
  }
  if (header.contains("class_order"))
    parts.class_order = arrays.array<Index>(header["class_order"]);
  if (header.contains("online")) parts.online = read_online(header["online"], arrays);
  if (header.contains("insight")) parts.insight = read_insight(header["insight"], arrays);
  parts.prediction_tolerance = io::read_real(header.at("prediction_tolerance"));
  parts.report = io::read_report(header.at("report"));
  parts.schema = io::read_schema(header.at("schema"));
  parts.metadata = io::read_text(header.at("metadata"));
  if (kind != kind_of(parts)) throw std::invalid_argument("its parts are not those of its kind");
  return parts;
}

void write_model(const Model& model, const std::function<void(std::string_view)>& sink) {
  io::check_schema(model);
  const ModelParts& parts = model.parts();
  ArrayWriter arrays;
  Json header = write_expansion(parts, arrays);
  header.update({{"kind", kind_of(parts)},
                 {"written_by", fmt::format("mercer {}", version())},
                 {"problem", io::write_problem(parts.problem)},
                 {"training_rows", parts.training_rows},
                 {"classes", arrays.add<double>(parts.classes)},
                 {"prediction_tolerance", io::write_real(parts.prediction_tolerance)},
                 {"report", io::write_report(parts.report)},
                 {"schema", io::write_schema(parts.schema)},
                 {"metadata", io::write_text(parts.metadata)}});
  if (!parts.partition.cells.empty())
    header["partition"] = write_partition(parts.partition, arrays);
  if (parts.fourier) {
    header["fourier"] = {{"frequencies", arrays.add(parts.fourier->frequencies)},
                         {"weights", arrays.add<double>(parts.fourier->weights)}};
  }
  if (parts.calibration != Calibration{}) {
    header["calibration"] = write_calibration(parts.calibration, arrays);
  }
  if (!parts.class_order.empty()) header["class_order"] = arrays.add<Index>(parts.class_order);
  if (parts.online) header["online"] = write_online(*parts.online, arrays);
  if (parts.insight) header["insight"] = write_insight(*parts.insight, arrays);
  io::write_sections(header.dump(), arrays.pieces(), sink);
}

Model read_model(const io::HeldBytes& bytes) {
  if (io::is_libsvm_file(bytes.view)) {
    return io::to_model(io::parse_libsvm_file(bytes.view, "the LIBSVM model"));
  }
  const auto [header, arrays] = io::unpack_sections(bytes.view);
  return Model(read_parts(Json::parse(header), ArrayReader(arrays, bytes.owner)));
}

Model read_valid_model(const io::HeldBytes& bytes) {
  const auto invalid = [](const std::exception& error) {
    return FileError("the model is not valid: " + io::printable(error.what()));
  };
  try {
    Model model = read_model(bytes);
    io::check_schema(model);
    return model;
  } catch (const Json::exception& error) {
    throw invalid(error);
  } catch (const std::invalid_argument& error) {
    throw invalid(error);
  }
}

/// A large model is mapped, so that it need not fit in memory. What is mapped is a nameless copy,
/// which nobody can change. There is none of a small model, or if the scratch folder has no room.
std::optional<io::HeldBytes> mapped_copy(const std::filesystem::path& path) {
  constexpr std::uintmax_t large = std::uintmax_t{16} << 20;
  std::error_code not_regular;
  const bool is_large = std::filesystem::file_size(path, not_regular) >= large && !not_regular;
  if (!is_little_endian || !is_large || !io::is_model_file(path)) return {};
  const io::PosixFile file(path);
  std::string buffer(std::size_t{1} << 20, '\0');
  try {
    io::Spool copy(0);
    while (const std::size_t count = file.read(buffer)) copy.append({buffer.data(), count});
    return std::move(copy).finish();
  } catch (const FileError&) {
    return {};
  }
}

constexpr std::size_t telling_bytes = 16;

bool starts_as_model(std::string_view bytes) {
  return bytes.starts_with(io::model_magic) || io::is_libsvm_file(bytes);
}

}  // namespace

bool io::is_model_file(const std::filesystem::path& path) {
  std::string start(telling_bytes, '\0');
  start.resize(PosixFile(path).read(start));
  return starts_as_model(start);
}

std::string io::read_model_bytes(const std::filesystem::path& path) {
  const PosixFile file(path);
  std::string bytes;
  for (std::size_t wanted = telling_bytes;;) {
    const std::size_t held = bytes.size();
    bytes.resize(wanted);
    bytes.resize(held + file.read(std::span(bytes).subspan(held)));
    if (bytes.size() < wanted || !starts_as_model(bytes)) return bytes;
    wanted = std::max<std::size_t>(file.size().value_or(0) + 1, 2 * wanted);
  }
}

std::string to_bytes(const Model& model) {
  std::string bytes;
  write_model(model, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

Model from_bytes(std::string_view bytes) { return read_valid_model({bytes}); }

void save(const Model& model, const std::filesystem::path& path) {
  io::AtomicFile file(path);
  write_model(model, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

Model load(const std::filesystem::path& path) {
  const std::optional<io::HeldBytes> mapped = mapped_copy(path);
  const std::string bytes = mapped ? "" : io::read_model_bytes(path);
  try {
    return read_valid_model(mapped.value_or(io::HeldBytes{bytes}));
  } catch (const FileError& error) {
    throw FileError(fmt::format("{}: {}", io::printable(path.native()), error.what()));
  }
}

}  // namespace mercer
