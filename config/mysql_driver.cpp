#include "config/mysql_driver.h"

#include <array>
#include <string_view>

namespace driftd::config {
namespace {

void read_tls(Section& section, std::map<std::string, std::string>& settings) {
  constexpr std::array<std::string_view, 4> kModes{"verify_identity", "required", "preferred", "disabled"};
  const auto chosen = section.find("ssl_mode");
  const std::string_view mode = kModes[chosen ? chosen->one_of(kModes) : 0];
  if (chosen) settings["ssl_mode"] = mode;
  for (const auto& trust : {section.find_unless("ssl_fingerprint", "ssl_ca"), section.find("ssl_ca")}) {
    if (!trust) continue;
    if (mode != "verify_identity") trust->fail("has no effect unless ssl_mode is verify_identity");
    settings[trust->key()] = trust->text();
  }
  const auto certificate = section.find("ssl_cert");
  if (!certificate && !section.find("ssl_key")) return;
  settings["ssl_cert"] = section.require("ssl_cert").text();
  settings["ssl_key"] = section.require("ssl_key").text();
  if (mode == "disabled") certificate->fail("has no effect when ssl_mode is disabled");
}

}  // namespace

void read_mysql(Section& section, std::map<std::string, std::string>& settings) {
  if (const auto port = section.find("port")) settings["port"] = std::to_string(port->integer(1, 65'535));
  if (const auto socket = section.find_unless("socket", "host")) settings["socket"] = socket->text();
  if (const auto file = section.find_unless("password_file", "password")) settings["password_file"] = file->text();
  if (const auto password = section.find("password")) settings["password"] = password->text_or_empty();
  if (const auto database = section.find("database")) settings["database"] = database->text();
  read_tls(section, settings);
  settings["user"] = section.require("user").text();
  if (!settings.contains("socket")) settings["host"] = section.require("host").text();
}

}  // namespace driftd::config
