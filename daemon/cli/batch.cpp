#include "daemon/cli/batch.h"

#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/report/output.h"
#include "daemon/report/progress_bar.h"
#include "daemon/scheduler/check_runner.h"
#include "daemon/scheduler/connections.h"
#include "daemon/scheduler/termination.h"

namespace driftd {
namespace {

constexpr Duration kRedrawPeriod = std::chrono::milliseconds(150);
constexpr const char* kEraseLine = "\r\x1b[K";
constexpr const char* kWrapOff = "\x1b[?7l";
constexpr const char* kWrapOn = "\x1b[?7h";

bool has_terminal() {
  const char* const term = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

class Batch {
 public:
  Batch(const Config& config, const ResultSink& sink)
      : config_(config),
        sink_(sink),
        connections_(config.connections, clock_),
        runner_(loop_, clock_, config.workers, std::nullopt),
        termination_(loop_, ExitCode::no_verdict, [this] { runner_.cancel_all(); }),
        redraw_(loop_),
        bar_(config.comparisons.size()),
        outcomes_(config.comparisons.size()) {}

  void run(const JobSetup& setup) {
    for (std::size_t i = 0; i < outcomes_.size(); ++i) start(i, setup);
    if (has_terminal()) redraw_soon();
    if (!runner_.idle()) loop_.run();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void start(std::size_t index, const JobSetup& setup) {
    const ComparisonConfig& comparison = config_.comparisons[index];
    const std::string& name = comparison.spec.name;
    RunnerJob job{.spec = comparison.spec,
                  .route = connections_.route(comparison.spec),
                  .ledger = new_ledger(),
                  .options = {.on_progress = [this, &name](const Progress& progress) { bar_.update(name, progress); }},
                  .timeout = comparison.timeout,
                  .on_finish = [this, index](JobId /*job*/, Outcome outcome) { finish(index, std::move(outcome)); }};
    if (setup) setup(job);
    runner_.start(std::move(job));
  }

  void finish(std::size_t index, Outcome outcome) {
    bar_.finish(config_.comparisons[index].spec.name);
    outcomes_[index] = std::move(outcome);
    if (std::exchange(bar_shown_, false)) print_err(kEraseLine);
    try {
      if (!failure_) deliver();
    } catch (...) {
      failure_ = std::current_exception();
      runner_.cancel_all();
    }
    if (runner_.idle()) loop_.stop();
  }

  void deliver() {
    for (; delivered_ < outcomes_.size(); ++delivered_) {
      const std::optional<Outcome> outcome = std::exchange(outcomes_[delivered_], std::nullopt);
      if (!outcome) return;
      sink_(config_.comparisons[delivered_].spec, outcome->result, outcome->cancelled);
    }
  }

  void redraw_soon() {
    redraw_.set(kRedrawPeriod, [this] {
      print_err(std::string(kEraseLine) + kWrapOff + bar_.line() + kWrapOn);
      bar_shown_ = true;
      redraw_soon();
    });
  }

  const Config& config_;
  const ResultSink& sink_;
  SystemClock clock_;
  Connections connections_;
  EventLoop loop_;
  CheckRunner runner_;
  Termination termination_;
  Timer redraw_;
  ProgressBar bar_;
  bool bar_shown_ = false;
  std::vector<std::optional<Outcome>> outcomes_;  // Finished, and waiting for their turn.
  std::size_t delivered_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void run_batch(const Config& config, const ResultSink& sink, const JobSetup& setup) { Batch(config, sink).run(setup); }

}  // namespace driftd
