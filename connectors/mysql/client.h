#pragma once

#include <mysql.h>

#include <memory>
#include <stop_token>

#include "core/spec.h"

// What is needed around mariadb-connector-c.
namespace driftd::mysql {

using Handle = std::unique_ptr<MYSQL, decltype(&mysql_close)>;
using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

// A connection that is signed in, and as well protected as `ssl_mode` asks. Throws Error.
[[nodiscard]] Handle connect(const ConnectionSpec& spec, const std::stop_token& stop);

// Throws the Error for the connection's last failure. `quotable` says that the statement holds no row's value.
[[noreturn]] void throw_last_error(MYSQL* connection, bool quotable);

}  // namespace driftd::mysql
