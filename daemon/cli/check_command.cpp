#include "daemon/cli/check_command.h"

#include <algorithm>

#include "daemon/report/output.h"
#include "daemon/report/text.h"
#include "daemon/scheduler/connections.h"

namespace driftd {

ExitCode print_plans(const Config& config) {
  const SystemClock clock;
  const Connections connections(config.connections, clock);
  ExitCode code = ExitCode::ok;
  for (const ComparisonConfig& comparison : config.comparisons) {
    const ComparisonSpec& spec = comparison.spec;
    std::string text;
    try {
      text = plan_text(spec.name, summarise_plan(spec, connections.route(spec).opener, {}));
    } catch (const Error& error) {
      text =
          result_text({.comparison = spec.name, .state = State::error, .error = Failure{error.kind(), error.what()}});
      code = std::max(code, exit_code_of(error.kind()));
    }
    print_out(text);
  }
  return code;
}

}  // namespace driftd
