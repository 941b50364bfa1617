#pragma once

#include <stop_token>

#include "daemon/http/access.h"
#include "daemon/http/hooks.h"
#include "daemon/http/message.h"
#include "daemon/status/board.h"

namespace driftd::http {

// Answers requests. Safe to use from any thread. What it refers to must outlive it.
class Routes {
 public:
  Routes(const StatusBoard& board, const Access& access, HttpHooks hooks)
      : board_(board), access_(access), hooks_(std::move(hooks)) {}

  [[nodiscard]] Response answer(const Request& request, const std::stop_token& stop) const;

 private:
  [[nodiscard]] Response answer_public(const std::string& route) const;
  [[nodiscard]] Response answer_private(const Request& request, const std::stop_token& stop) const;
  [[nodiscard]] Response answer_page(const std::vector<std::string>& path, const std::stop_token& stop) const;
  [[nodiscard]] Response answer_for(const ComparisonStatus& status, const Request& request,
                                    const std::stop_token& stop) const;

  [[nodiscard]] Response health() const;
  [[nodiscard]] Response comparisons(const Request& request) const;
  [[nodiscard]] Response runs(const std::string& name, const Request& request, const std::stop_token& stop) const;
  [[nodiscard]] Response run(const ComparisonStatus& status) const;
  [[nodiscard]] Response pause_until(const std::string& name, std::optional<Instant> until) const;

  const StatusBoard& board_;
  const Access& access_;
  HttpHooks hooks_;
};

}  // namespace driftd::http
