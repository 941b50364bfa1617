#include "daemon/cli/run_command.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/history/open.h"
#include "daemon/cli/batch.h"
#include "daemon/history/acks.h"
#include "daemon/history/recorder.h"
#include "daemon/metrics/metrics.h"
#include "daemon/report/output.h"
#include "daemon/report/report.h"
#include "daemon/status/board.h"
#include "daemon/status/privacy.h"

namespace driftd {
namespace {

constexpr Duration kHistoryPatience = std::chrono::seconds(15);
constexpr Duration kInterruptedPatience = std::chrono::seconds(2);

// A history that is down stops no check.
std::map<std::string, std::vector<Ack>> acks_for(const Config& config) {
  try {
    if (config.history) return load_acks(config);
  } catch (const Error& error) {
    complain(std::string("acknowledged keys count as drift, since the history cannot be read: ") + error.what());
  }
  return {};
}

}  // namespace

ExitCode run_comparisons(const Config& config, const RunArguments& arguments) {
  const SystemClock clock;
  StatusBoard board(clock);
  std::optional<HistoryRecorder> history;
  if (config.history) {
    history.emplace(history_opener(config.history->connection), clock,
                    RecorderOptions{.retention = config.history->retention, .on_warning = complain});
    history->set_connections(config.connections);
  }

  ExitCode code = ExitCode::ok;
  bool was_interrupted = false;
  ReportWriter report(arguments.format);
  const auto take = [&](const ComparisonSpec& spec, const CheckResult& result, bool interrupted) {
    code = std::max(code, exit_code_of(result));
    was_interrupted |= interrupted;
    if (!interrupted && (history || !arguments.metrics_file.empty())) {
      const auto shared = std::make_shared<const CheckResult>(spec.show_values ? result : without_values(result));
      if (history) history->record_run(spec, shared);
      board.add(spec.name, std::nullopt);
      board.publish_run(shared);
    }
    report.add(result);
  };
  auto acks = acks_for(config);
  run_batch(config, take, [&](RunnerJob& job) {
    job.options.acks = std::move(acks[job.spec.name]);
    job.spec.show_values |= arguments.show_values;
  });
  report.finish();

  if (history && !history->flush(was_interrupted ? kInterruptedPatience : kHistoryPatience)) {
    complain("the results were not recorded in the history");
  }
  if (!arguments.metrics_file.empty() && !was_interrupted) {
    Metrics(board, DRIFTD_VERSION).write_textfile(arguments.metrics_file);
  }
  return code;
}

}  // namespace driftd
