#include "daemon/cli/run_command.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "connectors/history/open.h"
#include "core/result_json.h"
#include "daemon/cli/batch.h"
#include "daemon/history/recorder.h"
#include "daemon/metrics/metrics.h"
#include "daemon/report/output.h"
#include "daemon/report/text.h"
#include "daemon/status/board.h"

namespace driftd {
namespace {

constexpr Duration kHistoryPatience = std::chrono::seconds(15);
constexpr Duration kInterruptedPatience = std::chrono::seconds(2);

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
  run_batch(config, [&](const ComparisonSpec& spec, const CheckResult& result, bool interrupted) {
    code = std::max(code, exit_code_of(result));
    was_interrupted |= interrupted;
    if (!interrupted && (history || !arguments.metrics_file.empty())) {
      const auto shared = std::make_shared<const CheckResult>(result);
      if (history) history->record_run(spec, shared);
      board.add(spec.name, std::nullopt);
      board.publish_run(shared);
    }
    print_out(arguments.json ? to_json(result) + "\n" : result_text(result));
  });

  if (history && !history->flush(was_interrupted ? kInterruptedPatience : kHistoryPatience)) {
    complain("the results were not recorded in the history");
  }
  if (!arguments.metrics_file.empty() && !was_interrupted) {
    Metrics(board, DRIFTD_VERSION).write_textfile(arguments.metrics_file);
  }
  return code;
}

}  // namespace driftd
