#include "config/files_driver.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

namespace driftd::config {
namespace {

using Settings = std::map<std::string, std::string>;

void read_word(Section& section, const char* key, std::initializer_list<std::string_view> words, Settings& settings) {
  if (const auto value = section.find(key)) settings[key] = words.begin()[value->one_of(words)];
}

void read_character(Section& section, const char* key, bool may_be_empty, Settings& settings) {
  const auto value = section.find(key);
  if (!value) return;
  std::string text = value->text_or_empty();
  if (text == "\\t" || text == "tab") text = "\t";
  if (text.size() > 1 || (text.empty() && !may_be_empty) || text == "\n" || text == "\r")
    value->fail_expecting(may_be_empty ? "one ASCII character, or \"\" for none" : "one ASCII character, or tab");
  settings[key] = text;
}

void read_formats(Section& section, Settings& settings) {
  read_word(section, "format", {"parquet", "csv", "json"}, settings);
  read_word(section, "encoding", {"utf-8", "utf-16", "latin-1"}, settings);
  read_word(section, "empty_rows", {"skip", "keep"}, settings);
  read_word(section, "quoted_empty", {"text", "empty"}, settings);
  read_character(section, "delimiter", false, settings);
  read_character(section, "quote", true, settings);
  read_character(section, "escape", true, settings);
  if (const auto value = section.find("null_text")) settings["null_text"] = value->text();
  if (const auto value = section.find("skip_lines")) settings["skip_lines"] = std::to_string(value->count(0, 1000));
  if (const auto value = section.find("column_names"))
    settings["column_names"] = fmt::to_string(fmt::join(value->texts(), "\n"));
}

// Returns the value that gives it, if any.
std::optional<Value> read_secret(Section& section, const char* key, const char* file_key, Settings& settings) {
  auto value = section.find_unless(file_key, key);
  if (auto text = section.find(key)) value = std::move(text);
  if (value) settings[value->key()] = value->text();
  return value;
}

void require_plain_url(const Value& value) {
  const std::string url = value.text();
  const std::string rest = url.substr(url.find("://") == std::string::npos ? 0 : url.find("://") + 3);
  if (rest.empty() || rest.find('@') < rest.find('/') || rest.find_first_of("?#") != std::string::npos)
    value.fail("expected a URL without a user, a password or a query; credentials have keys of their own");
}

void read_s3(Section& section, Settings& settings) {
  const auto id = read_secret(section, "access_key_id", "access_key_id_file", settings);
  const auto secret = read_secret(section, "secret_access_key", "secret_access_key_file", settings);
  const auto token = read_secret(section, "session_token", "session_token_file", settings);
  for (const auto& given : {id, secret, token}) {
    if (given && !(id && secret)) given->fail("access_key_id and secret_access_key must both be set");
  }
  if (const auto region = section.find("region")) settings["region"] = region->text();
  if (const auto endpoint = section.find("endpoint")) {
    require_plain_url(*endpoint);
    settings["endpoint"] = endpoint->text();
  }
  read_word(section, "url_style", {"path", "vhost"}, settings);
}

}  // namespace

void read_files(Section& section, Settings& settings) {
  const Value path = section.require("path");
  const std::string& text = settings["path"] = path.text();
  read_formats(section, settings);
  if (text.find("://") == std::string::npos) return;
  require_plain_url(path);
  if (text.starts_with("s3://")) {
    read_s3(section, settings);
  } else if (text.starts_with("https://")) {
    read_secret(section, "token", "token_file", settings);
  } else if (!text.starts_with("http://")) {
    path.fail("expected a folder, or a URL that starts with s3://, https:// or http://");
  }
  if (const auto authorities = section.find("ca_file")) settings["ca_file"] = authorities->text();
}

}  // namespace driftd::config
