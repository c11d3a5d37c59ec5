#include "libsvm/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "libsvm/programs.h"

namespace mercer::cli::libsvm {

const std::string_view train_usage = R"(Usage: svm-train [options] DATA [MODEL]

Fits a support vector machine and saves it as a LIBSVM model. MODEL is by default
DATA's name with .model added, in the current folder. DATA may be compressed, or -
for standard input.

The problem
  -s TYPE          0 C-SVC (default), 1 nu-SVC, 2 one class, 3 epsilon-SVR, 4 nu-SVR
  -c C             The weight of the loss, for types 0, 3 and 4 (1)
  -n NU            The least share of support vectors, for types 1, 2 and 4 (0.5)
  -p EPSILON       Half the tube's width, for type 3 (0.1)
  -wLABEL W        Multiplies C for that class, for type 0; repeatable
  -b 0|1           Whether to fit probabilities too (0)
The kernel
  -t KERNEL        0 linear, 1 polynomial, 2 rbf (default), 3 sigmoid, 4 precomputed
  -g GAMMA         For kernels 1, 2 and 3 (1 / the largest index)
  -r COEF0         For kernels 1 and 3 (0)
  -d DEGREE        For kernel 1 (3)
The run
  -v FOLDS         Print a cross-validated score, and save no model
  -e TOLERANCE     The largest violation of the optimality conditions (0.001)
  -m MEGABYTES     Memory for kernel columns (100)
  -h 0|1           Whether to set settled rows aside (1)
  -q               Print only scores, warnings and errors
  --threads T      Threads (all the cores)
  --max-data SIZE  The most data to accept (8G)
)";

namespace {

Index code_up_to_4(Text text) {
  return choice<Index>(text, {{"0", 0}, {"1", 1}, {"2", 2}, {"3", 3}, {"4", 4}});
}

Index megabytes(Text text) {
  constexpr double ample = 0x1p40;
  return static_cast<Index>(std::min(finite_positive(text), ample) * 0x1p20);
}

bool take_problem_flag(Words& words, Settings& settings) {
  const std::string& flag = words.flag();
  if (flag == "-s") {
    settings.type = static_cast<SvmType>(words.value(code_up_to_4));
  } else if (flag == "-c") {
    settings.c = words.value(positive);
  } else if (flag == "-n") {
    settings.nu = words.value(share);
  } else if (flag == "-p") {
    settings.epsilon = words.value(non_negative);
  } else if (flag == "-w") {
    throw UsageError("-w needs its label attached, as in -w1 5 or -w-1 5");
  } else if (flag.starts_with("-w")) {
    const double label = words.parsed(flag.substr(2), finite);
    settings.class_weights.try_emplace(label, 1).first->second *= words.value(non_negative);
  } else if (flag == "-b") {
    settings.options.probabilities = words.value(zero_or_one);
  } else {
    return false;
  }
  return true;
}

bool take_kernel_flag(Words& words, Settings& settings) {
  const std::string& flag = words.flag();
  if (flag == "-t") {
    settings.kernel = static_cast<tools::KernelType>(words.value(code_up_to_4));
  } else if (flag == "-g") {
    settings.kernel_parameters.gamma = words.value(non_negative);
  } else if (flag == "-r") {
    settings.kernel_parameters.coef0 = words.value(finite);
  } else if (flag == "-d") {
    settings.kernel_parameters.degree = words.value(whole<int, 0>);
  } else {
    return false;
  }
  return true;
}

bool take_run_flag(Words& words, Settings& settings) {
  const std::string& flag = words.flag();
  if (flag == "-v") {
    settings.folds = words.value(whole<Index, 2>);
  } else if (flag == "-e") {
    settings.options.tolerance = words.value(finite_positive);
  } else if (flag == "-m") {
    settings.options.cache_bytes = words.value(megabytes);
  } else if (flag == "-h") {
    settings.options.shrinking = words.value(zero_or_one);
  } else if (flag == "-q") {
    settings.quiet = true;
  } else if (flag == "--threads") {
    settings.options.threads = words.value(whole<int, 0>);
  } else if (flag == "--max-data") {
    settings.reading.max_bytes = words.value(parse_bytes);
  } else {
    return false;
  }
  return true;
}

}  // namespace

Settings parse_settings(Words& words) {
  Settings settings;
  while (words.next_flag()) {
    if (!take_problem_flag(words, settings) && !take_kernel_flag(words, settings) &&
        !take_run_flag(words, settings)) {
      words.refuse_flag();
    }
    settings.flags.insert(words.flag().substr(0, 2));
  }
  return settings;
}

std::vector<std::string> describe_idle_flags(const Settings& settings) {
  std::vector<std::string> sentences;
  const auto check = [&](const char* flag, bool is_used, std::string_view owner) {
    if (is_used || !settings.flags.contains(flag)) return;
    sentences.push_back(fmt::format("{} has no effect with {}.", flag, owner));
  };
  const std::string type =
      fmt::format("-s {} ({})", static_cast<int>(settings.type), name(settings.type));
  const std::string_view kind = tools::kernel_name(settings.kernel);
  const std::string kernel = fmt::format("the {} kernel", kind);
  const UsedParameters used = used_parameters({.kernel = make_kernel(kind)});
  check("-c", settings.has_c(), type);
  check("-n", settings.has_nu(), type);
  check("-p", settings.type == SvmType::epsilon_svr, type);
  check("-w", settings.type == SvmType::c_svc, type);
  check("-g", used.gamma, kernel);
  check("-r", used.coef0, kernel);
  check("-d", used.degree, kernel);
  return sentences;
}

}  // namespace mercer::cli::libsvm
