#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "connectors/history/database.h"
#include "core/error.h"

namespace driftd::history {
namespace {

constexpr auto kLockPoll = std::chrono::milliseconds(10);
constexpr int kLockPolls = 500;
constexpr int kStepsBetweenStopChecks = 10000;

Error error_of(const std::filesystem::path& file, const SQLite::Exception& failure) {
  const ErrorKind kind = failure.getErrorCode() == SQLITE_BUSY ? ErrorKind::locked : ErrorKind::query;
  return Error(kind, fmt::format("{}: {}", file.string(), failure.what()));
}

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(const std::filesystem::path& file, HistoryAccess access)
      : file_(file),
        sqlite_(file.string(), access == HistoryAccess::read ? SQLite::OPEN_READONLY : SQLite::OPEN_READWRITE) {
    sqlite3_busy_handler(sqlite_.getHandle(), wait_for_lock, &stop_);
    sqlite3_progress_handler(sqlite_.getHandle(), kStepsBetweenStopChecks, is_stopped, &stop_);
  }

  void transact(HistoryAccess access, const std::stop_token& stop,
                const std::function<void(const Execute&)>& work) override {
    guarded(stop, [&] {
      using Behavior = SQLite::TransactionBehavior;
      SQLite::Transaction transaction(sqlite_,
                                      access == HistoryAccess::read ? Behavior::DEFERRED : Behavior::IMMEDIATE);
      work(std::bind_front(&SqliteDatabase::execute, this));
      transaction.commit();
    });
  }

  // The log lets `driftd history` read while the daemon writes.
  void prepare_for_writing(const std::stop_token& stop) override {
    guarded(stop, [&] {
      sqlite_.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608");
    });
  }

  Dialect dialect() const override {
    return {.serial_key = "INTEGER PRIMARY KEY",
            .find_version_table = "SELECT 1 FROM sqlite_schema WHERE name = 'driftd_schema'"};
  }

 private:
  static int is_stopped(void* stop) { return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0; }

  static int wait_for_lock(void* stop, int polls) {
    if (polls >= kLockPolls || is_stopped(stop) != 0) return 0;
    std::this_thread::sleep_for(kLockPoll);
    return 1;
  }

  void guarded(const std::stop_token& stop, const std::function<void()>& work) {
    throw_if_stopped(stop);
    stop_ = stop;
    try {
      work();
    } catch (const SQLite::Exception& failure) {
      throw_if_stopped(stop);
      throw error_of(file_, failure);
    }
  }

  Rows execute(std::string sql, const Params& params) {
    std::ranges::replace(sql, '$', '?');  // SQLite would take $1 for a name.
    SQLite::Statement statement(sqlite_, sql);
    for (int index = 1; const Param& param : params) {
      if (const auto* number = std::get_if<std::int64_t>(&param)) statement.bind(index, *number);
      if (const auto* text = std::get_if<std::string>(&param)) statement.bindNoCopy(index, *text);
      ++index;
    }
    Rows rows;
    while (statement.executeStep()) {
      Row& row = rows.emplace_back();
      for (int index = 0; index < statement.getColumnCount(); ++index) {
        const SQLite::Column column = statement.getColumn(index);
        row.push_back(column.isNull() ? std::nullopt : std::optional(column.getString()));
      }
    }
    return rows;
  }

  std::filesystem::path file_;
  std::stop_token stop_;
  SQLite::Database sqlite_;
};

// SQLite gives its log the permissions of this file. O_EXCL matters: closing an existing file would release the locks
// that this process holds on it.
void create_private(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) {
    close(descriptor);
  } else if (errno != EEXIST) {
    throw Error(ErrorKind::permission,
                fmt::format("cannot create {}: {}", file.string(), std::generic_category().message(errno)));
  }
}

}  // namespace

std::unique_ptr<Database> open_sqlite(const std::filesystem::path& file, HistoryAccess access) {
  if (access == HistoryAccess::write) {
    create_private(file);
  } else if (std::error_code failure; !std::filesystem::exists(file, failure) && !failure) {
    throw NoHistory(file.string() + " does not exist");
  }
  try {
    return std::make_unique<SqliteDatabase>(file, access);
  } catch (const SQLite::Exception& failure) {
    throw error_of(file, failure);
  }
}

}  // namespace driftd::history
