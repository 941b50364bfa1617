#include "daemon/webhook/payload.h"

#include <fmt/format.h>

#include "core/result_json.h"
#include "daemon/http/markup.h"
#include "daemon/status/findings.h"

namespace driftd {

std::string webhook_payload(WebhookConfig::Format format, State previous, const CheckResult& result) {
  if (format == WebhookConfig::Format::json) {
    JsonFields fields = summary_fields(result);
    fields.emplace_back("previous_state", json_string(name_of(previous)));
    return json_object(fields);
  }
  std::string text =
      fmt::format("driftd: {} went from {} to {}", result.comparison, name_of(previous), name_of(result.state));
  if (const std::string findings = findings_of(result); !findings.empty()) text += ": " + findings;
  return json_object({{"text", json_string(http::escape_markup(text))}, {"mrkdwn", "false"}});
}

}  // namespace driftd
