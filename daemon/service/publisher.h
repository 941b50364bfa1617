#pragma once

#include "core/check.h"
#include "daemon/history/recorder.h"
#include "daemon/scheduler/check_runner.h"
#include "daemon/status/board.h"
#include "daemon/webhook/webhook.h"

namespace driftd {

// All who hear of a comparison, the log included.
struct Audience {
  StatusBoard& board;
  HistoryRecorder& history;
  Webhook& webhook;
};

// Tells them of a finished check. A follow-up is logged and listed as a run only when it scanned, or changes
// what is said of the drift. The comparison must be on the board.
void publish(const Audience& audience, const ComparisonSpec& spec, Request request, Outcome outcome, Tenure tenure);
// Tells them of the shown result, judged anew under other acks or settings.
void publish_review(const Audience& audience, const ComparisonSpec& spec, CheckResult result, Tenure tenure);
// Shows a result from the history, which whoever found it has announced.
void publish_stored(const Audience& audience, const ComparisonSpec& spec, CheckResult result);

}  // namespace driftd
