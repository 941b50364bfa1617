#pragma once

#include <functional>

#include "config/config.h"
#include "core/result.h"
#include "daemon/scheduler/check_runner.h"

namespace driftd {

// `interrupted` is true for a check that a signal cut short, whose result is a failure.
using ResultSink = std::function<void(const ComparisonSpec&, const CheckResult&, bool interrupted)>;

// May change a job's options, ledger or opener before it starts.
using JobSetup = std::function<void(RunnerJob&)>;

// Sweeps every comparison once, in parallel, with a progress bar when standard error is a terminal. Hands over the
// results in the configuration's order, each as early as that allows. An exception from `sink` cancels the remaining
// checks and is passed on.
void run_batch(const Config& config, const ResultSink& sink, const JobSetup& setup = {});

}  // namespace driftd
