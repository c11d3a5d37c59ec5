/// Mercer: kernel machines that are fast, keep to a budget, and say how good they are.
#pragma once

#include <mercer/class_scores.h>
#include <mercer/communicator.h>
#include <mercer/dataset.h>
#include <mercer/diagnostics.h>
#include <mercer/encoding.h>
#include <mercer/errors.h>
#include <mercer/fit.h>
#include <mercer/frontier.h>
#include <mercer/kernels.h>
#include <mercer/lab.h>
#include <mercer/large_data.h>
#include <mercer/libsvm.h>
#include <mercer/matrix.h>
#include <mercer/model.h>
#include <mercer/online.h>
#include <mercer/options.h>
#include <mercer/page.h>
#include <mercer/problem.h>
#include <mercer/report.h>
#include <mercer/schema.h>
#include <mercer/transform.h>
#include <mercer/tune.h>
#include <mercer/version.h>
