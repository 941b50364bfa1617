#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

#include "core/error.h"

namespace driftd {

// Gives a call that cannot be stopped a thread of its own, which a stop leaves behind. So `call` must own all that it
// uses, and must not throw. Throws Error on a stop.
template <typename Call>
auto call_or_stop(Call call, const std::stop_token& stop) {
  struct Attempt {
    std::mutex mutex;
    std::condition_variable_any ended;
    std::optional<decltype(call())> result;
  };
  const auto attempt = std::make_shared<Attempt>();
  std::thread calling([attempt, call = std::move(call)]() mutable {
    auto result = call();
    const std::scoped_lock lock(attempt->mutex);
    attempt->result = std::move(result);
    attempt->ended.notify_one();
  });
  std::unique_lock lock(attempt->mutex);
  attempt->ended.wait(lock, stop, [&] { return attempt->result.has_value(); });
  auto result = std::exchange(attempt->result, std::nullopt);
  lock.unlock();
  if (!result) {
    calling.detach();
    throw Error(ErrorKind::cancelled, "cancelled");
  }
  calling.join();
  return std::move(*result);
}

}  // namespace driftd
