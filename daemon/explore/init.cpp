#include "daemon/explore/init.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <ranges>
#include <system_error>

#include "core/result_json.h"
#include "core/values/text.h"
#include "daemon/cli/starter.h"
#include "daemon/explore/init_tables.h"
#include "daemon/explore/prompt.h"
#include "daemon/report/output.h"

namespace driftd {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kPrivate = 0600;
constexpr mode_t kShared = 0666;

struct Draft {
  fs::path path;
  bool replaces = false;  // The user has agreed to that.
  mode_t mode = kShared;
  std::string text;
};

// Nothing when the user wants to keep the file that is there.
std::optional<Draft> draft_at(const fs::path& path) {
  const bool exists = fs::exists(fs::symlink_status(path));
  if (exists && !confirm(fmt::format("{} exists. Replace it?", path.string()), false)) return std::nullopt;
  return Draft{.path = path, .replaces = exists};
}

Draft ask_file() {
  for (;;) {
    const fs::path path = ask("File to write", "driftd.yaml");
    if (access(fs::absolute(path).parent_path().c_str(), W_OK) != 0 || fs::is_directory(path)) {
      say("  A file cannot be written there.");
    } else if (auto draft = draft_at(path)) {
      return *std::move(draft);
    }
  }
}

// A file that is replaced stays whole until its successor is.
void save(const Draft& draft) {
  const std::string path = draft.replaces ? fmt::format("{}.{}", draft.path.string(), getpid()) : draft.path.string();
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, draft.mode);
  errno = file < 0 ? errno : ENOSPC;  // The cause of a short write.
  const bool written = file >= 0 && write(file, draft.text.data(), draft.text.size()) == std::ssize(draft.text);
  const bool closed = file >= 0 && close(file) == 0;
  if (written && closed && rename(path.c_str(), draft.path.c_str()) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  if (file >= 0) unlink(path.c_str());
  throw Error(ErrorKind::internal, fmt::format("cannot write {}: {}", draft.path.string(), cause));
}

std::string yaml_text(const std::string& text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/'; };
  const bool plain = !text.empty() && std::ranges::all_of(text, is_plain) && !same_ignoring_case(text, "null");
  return plain ? text : json_string(text);
}

std::string yaml_list(const std::vector<std::string>& texts) {
  return fmt::format("[{}]", fmt::join(texts | std::views::transform(yaml_text), ", "));
}

bool is_secret(std::string_view key) {
  constexpr std::array<std::string_view, 6> kEndings{"password", "token", "secret", "dsn", "_pwd", "_key"};
  return key != "ssl_key" && std::ranges::any_of(kEndings, [&](auto ending) { return key.ends_with(ending); });
}

class Writer {
 public:
  explicit Writer(Draft file) : file_(std::move(file)) {
    file_.text = "# `driftd check`, `run` and `serve` take this file with -c.\nconnections:\n";
  }

  void add_connection(const Location& location) {
    const std::string& name = location.connection.name;
    file_.text += fmt::format("  {}:\n    driver: {}\n", name, location.keys.at("driver"));
    for (const auto& [key, value] : location.keys) {
      if (key == "driver") continue;
      file_.text += is_secret(key) ? secret_line(name, key, value) : fmt::format("    {}: {}\n", key, yaml_text(value));
    }
  }

  void add_choice(const Choice& choice) {
    file_.text += "\ncomparisons:\n";
    if (!choice.patterns.empty())
      file_.text += fmt::format("  - name: all\n    tables:\n      include: {}\n", yaml_list(choice.patterns));
    for (const ComparisonSpec& spec : choice.comparisons) {
      file_.text += fmt::format("  - name: {}\n    source_table: {}\n    target_table: {}\n", yaml_text(spec.name),
                                yaml_text(spec.source_table), yaml_text(spec.target_table));
      if (!spec.primary_key.empty()) file_.text += fmt::format("    primary_key: {}\n", yaml_list(spec.primary_key));
    }
  }

  void finish() {
    secrets_.push_back(file_);
    for (const Draft& draft : secrets_) {
      save(draft);
      say(fmt::format("Wrote {}.", draft.path.string()));
    }
    if (!variables_.empty()) say(fmt::format("Set {} in the environment.", fmt::join(variables_, " and ")));
    say(fmt::format("Next: driftd run -c {}", yaml_text(file_.path)));
  }

 private:
  std::string secret_line(const std::string& connection, const std::string& key, const std::string& value) {
    const std::string variable = boost::algorithm::to_upper_copy(connection + "_" + key);
    const fs::path path = fs::absolute(file_.path).replace_extension(fmt::format(".{}.{}", connection, key));
    const std::string question = fmt::format("  Keep the {} in {}, which only you can read, rather than in ${}?", key,
                                             path.filename().string(), variable);
    if (auto draft = (key == "password" || key == "dsn") && confirm(question, true) ? draft_at(path) : std::nullopt) {
      secrets_.push_back({path, draft->replaces, kPrivate, value + "\n"});
      return fmt::format("    {}_file: {}\n", key, yaml_text(path));
    }
    variables_.push_back(variable);
    return fmt::format("    {}: ${{{}}}\n", key, variable);
  }

  Draft file_;
  std::vector<Draft> secrets_;
  std::vector<std::string> variables_;
};

}  // namespace

void run_init() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
    print_out(kStarterConfig);
    return;
  }
  say("Enter takes the answer in brackets. Nothing is written until the last one.");
  Writer writer(ask_file());
  const SystemClock clock;
  const TestedConnection source = ask_connection("source", clock);
  writer.add_connection(source.location);
  const TestedConnection target = ask_connection("target", clock);
  writer.add_connection(target.location);
  writer.add_choice(ask_tables(source, target));
  writer.finish();
}

}  // namespace driftd
