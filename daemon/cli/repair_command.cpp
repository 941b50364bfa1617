#include "daemon/cli/repair_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "connectors/repair/repair.h"
#include "daemon/cli/batch.h"
#include "daemon/history/acks.h"
#include "daemon/report/output.h"
#include "daemon/scheduler/connections.h"

namespace driftd {
namespace {

struct Checked {
  CheckResult result;
  std::shared_ptr<const Ledger> ledger;
};

// By the comparison's name. A repair needs every row looked at, and nothing else.
std::map<std::string, Checked> sweep(Config& config) {
  for (ComparisonConfig& comparison : config.comparisons) {
    comparison.spec.sample.reset();
    comparison.spec.statistics.reset();
    comparison.spec.checks.clear();
  }
  auto acks = load_acks(config);
  std::map<std::string, Checked> checked;
  run_batch(
      config,
      [&](const ComparisonSpec& spec, const CheckResult& result, bool interrupted) {
        if (interrupted) throw Error(ErrorKind::cancelled, "interrupted; no script was written");
        checked[spec.name].result = result;
      },
      [&](RunnerJob& job) {
        job.options.acks = acks[job.spec.name];
        checked[job.spec.name].ledger = job.ledger;
      });
  return checked;
}

void require_one_target(const std::vector<Repair>& repairs) {
  for (const Repair& repair : repairs) {
    if (repair.connection == repairs.front().connection) continue;
    throw Error(
        ErrorKind::schema,
        fmt::format("a script is for one target, but {} is on '{}' and {} on '{}'; choose with --only",
                    repairs.front().comparison, repairs.front().connection, repair.comparison, repair.connection));
  }
}

}  // namespace

ExitCode print_repair(Config config, const RepairArguments& arguments) {
  const auto checked = sweep(config);
  const SystemClock clock;
  const Connections connections(config.connections, clock);

  ExitCode code = ExitCode::ok;
  std::vector<Repair> repairs;
  for (const ComparisonConfig& comparison : config.comparisons) {
    const ComparisonSpec& spec = comparison.spec;
    const auto& [result, ledger] = checked.at(spec.name);
    try {
      if (!spec.show_keys && !arguments.show_keys && !result.drift_keys.empty())
        throw Error(ErrorKind::schema, "show_keys is false, and a script holds keys; --show-keys allows that");
      repairs.push_back(write_repair(spec, result, *ledger, connections.endpoint(spec.source),
                                     connections.endpoint(spec.target), {}));
      if (!repairs.back().complete) code = std::max(code, ExitCode::drift);
    } catch (const Error& error) {
      complain(fmt::format("{}: cannot repair: {}", spec.name, error.what()));
      code = std::max(code, exit_code_of(error.kind()));
    }
  }
  if (code > ExitCode::drift) return code;

  for (const Repair& repair : repairs) {
    for (const std::string& note : repair.notes) complain(fmt::format("{}: {}", repair.comparison, note));
  }
  std::erase_if(repairs, [](const Repair& repair) { return repair.empty(); });
  require_one_target(repairs);
  if (!repairs.empty()) {
    print_out(script_of(repairs));
  } else if (code == ExitCode::ok) {
    complain("nothing to repair");
  }
  return code;
}

}  // namespace driftd
