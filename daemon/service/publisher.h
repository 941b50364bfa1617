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

// Tells them of a finished check. A follow-up is logged and listed as a run only when it scanned, or changes the
// state or the drift. The comparison must be on the board.
void publish(const Audience& audience, const ComparisonSpec& spec, Request request, Outcome outcome);

}  // namespace driftd
