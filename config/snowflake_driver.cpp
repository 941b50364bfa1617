#include "config/snowflake_driver.h"

#include <fmt/format.h>

#include "core/values/text.h"

namespace driftd::config {
namespace {

using Settings = std::map<std::string, std::string>;

constexpr int kHighestPort = 65535;

// `password` may stand beside a key or a token, which then prevails: driftwatch's starter has one.
void read_credentials(Section& section, Settings& settings) {
  std::string chosen;
  for (const char* key : {"private_key", "private_key_file", "token", "token_file_path"}) {
    const auto value = section.find(key);
    if (!value) continue;
    if (!chosen.empty()) value->fail(fmt::format("set either {} or {}", chosen, key));
    chosen = key;
    settings[key] = value->text();
  }
  if (const auto file = section.find_unless("password_file", "password")) settings["password_file"] = file->text();
  for (const char* key : {"password", "private_key_file_pwd"}) {
    if (const auto value = section.find(key)) settings[key] = value->text_or_empty();
  }
  if (chosen.starts_with("private_key")) settings["user"] = section.require("user").text();
  if (chosen.empty() && !settings.contains("password") && !settings.contains("password_file"))
    section.require("account").fail("needs private_key_file, or an access token in token or password");
}

void read_authenticator(const Value& value, Settings& settings) {
  const auto is = [name = value.text()](std::string_view other) { return same_ignoring_case(name, other); };
  if (is("oauth")) {
    settings["token_type"] = "OAUTH";
  } else if (is("programmatic_access_token")) {
    settings["token_type"] = "PROGRAMMATIC_ACCESS_TOKEN";
  } else if (!is("snowflake") && !is("snowflake_jwt")) {
    value.fail_expecting("snowflake_jwt, programmatic_access_token or oauth, which work unattended");
  }
}

// Any other parameter could change a result.
void read_session_parameters(const Value& value, Settings& settings) {
  for (const Value& parameter : value.members()) {
    if (!same_ignoring_case(parameter.key(), "query_tag")) parameter.fail("only QUERY_TAG can be set");
    settings["query_tag"] = parameter.text();
  }
}

}  // namespace

void read_snowflake(Section& section, Settings& settings) {
  settings["account"] = section.require("account").text();
  if (const auto value = section.find("session_parameters")) read_session_parameters(*value, settings);
  for (const char* key : {"user", "warehouse", "database", "schema", "role", "query_tag", "host", "ca_file"}) {
    if (const auto value = section.find(key)) settings[key] = value->text_or_empty();
  }
  if (const auto value = section.find("port")) settings["port"] = std::to_string(value->integer(1, kHighestPort));
  if (const auto value = section.find("protocol"))
    settings["protocol"] = value->choice<std::string>({{"https", "https"}, {"http", "http"}});
  if (const auto value = section.find("authenticator")) read_authenticator(*value, settings);
  if (const auto value = section.find("exempt_from_policies"); value && value->boolean())
    settings["exempt_from_policies"] = "true";
  read_credentials(section, settings);
  for (const char* key :
       {"application", "autocommit", "client_session_keep_alive", "login_timeout", "network_timeout"}) {
    section.ignore(key);
  }
}

}  // namespace driftd::config
