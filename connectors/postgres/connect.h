#pragma once

#include <libpq-fe.h>

#include <memory>
#include <stop_token>

#include "core/spec.h"

namespace driftd::postgres {

using RawConnection = std::unique_ptr<PGconn, decltype(&PQfinish)>;

// Reads the secret files anew. Returns at once on a stop. Throws Error, which never holds the password.
[[nodiscard]] RawConnection connect(const ConnectionSpec& spec, const std::stop_token& stop);

}  // namespace driftd::postgres
