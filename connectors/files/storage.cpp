#include "connectors/files/storage.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "connectors/sql/dialect.h"
#include "connectors/sql/embedded.h"
#include "core/values/text.h"

namespace driftd::files {
namespace {

constexpr int kFirstMegabytes = 768;
constexpr int kRequestTimeInConnectTimeouts = 3;

std::string literal(std::string_view text) { return quoted_with('\'', text); }

// The first of these variables that is set.
std::string environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

Storage::Scheme scheme_of(std::string_view path) {
  if (path.starts_with("s3://")) return Storage::Scheme::s3;
  return path.starts_with("https://") || path.starts_with("http://") ? Storage::Scheme::http : Storage::Scheme::local;
}

std::map<std::string, std::string> instance_options(Storage::Scheme scheme) {
  return {{"preserve_insertion_order", "false"},
          // It trusts a file's time, which may be the same for its replacement.
          {"enable_external_file_cache", "false"},
          {"allow_persistent_secrets", "false"},
          // conda-forge's build of httpfs has no signature.
          {"allow_unsigned_extensions", scheme == Storage::Scheme::local ? "false" : "true"}};
}

// An installed driftd has it beside DuckDB's library. Otherwise DuckDB knows where it is.
std::string httpfs_extension() {
  Dl_info library{};
  if (dladdr(dlsym(RTLD_DEFAULT, "duckdb_adbc_init"), &library) != 0) {
    const auto bundled = std::filesystem::path(library.dli_fname).replace_filename("httpfs.duckdb_extension");
    if (std::filesystem::exists(bundled)) {
      // The extension cannot be told where its library is: patching it would break DuckDB's trailer.
      dlopen(std::filesystem::path(bundled).replace_filename("libcurl.so.4").c_str(), RTLD_NOW);
      return bundled;
    }
  }
  return "httpfs";
}

class FilesTransport final : public Transport {
 public:
  explicit FilesTransport(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {}

  void run(const Query& query, const std::stop_token& stop, const ValueSink& sink) override {
    storage_->read(query, stop, sink);
  }

 private:
  std::shared_ptr<Storage> storage_;
};

}  // namespace

Storage::Storage(const ConnectionSpec& spec)
    : spec_(spec),
      scheme_(scheme_of(setting(spec, "path"))),
      root_(scheme_ == Scheme::local ? database_path(spec).string() : setting(spec, "path")),
      threads_(std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, spec.max_connections)),
      instance_(instance_options(scheme_), threads_, kFirstMegabytes) {
  if (!root_.ends_with('/')) root_ += '/';
  if (scheme_ == Scheme::s3)
    endpoint_ = setting(spec, "endpoint", environment({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}));
  if (endpoint_.ends_with('/')) endpoint_.pop_back();
  if (scheme_ != Scheme::local) load_httpfs();
}

void Storage::load_httpfs() {
  const auto patience = std::chrono::ceil<std::chrono::seconds>(spec_.timeouts.connect * kRequestTimeInConnectTimeouts);
  instance_.execute("LOAD " + literal(httpfs_extension()));
  // Its other client takes a range that was cut off for whole, and fills the rest from stale memory.
  instance_.execute("SET GLOBAL httpfs_client_implementation = 'httplib'");
  instance_.execute(fmt::format(
      "SET GLOBAL enable_server_cert_verification = true; SET GLOBAL enable_global_s3_configuration = false; "
      "SET GLOBAL http_timeout = {}; SET GLOBAL http_retries = 2",
      patience.count()));
  const std::string authorities =
      setting(spec_, "ca_file", scheme_ == Scheme::s3 ? environment({"AWS_CA_BUNDLE"}) : "");
  if (!authorities.empty()) {
    std::ignore = file_identity(authorities);
    instance_.execute("SET GLOBAL ca_cert_file = " + literal(authorities));
  }
}

void Storage::sign_in() {
  if (scheme_ == Scheme::local) return;
  const std::scoped_lock lock(mutex_);
  const std::string options = scheme_ == Scheme::s3 ? s3_secret() : http_secret();
  if (options == signed_in_with_) return;
  try {
    instance_.execute(fmt::format("CREATE OR REPLACE SECRET storage ({})", options));
  } catch (const Error&) {
    throw Error(ErrorKind::config, "the credentials are malformed");
  }
  signed_in_with_ = options;
}

// Without a key, requests are anonymous. No other source of credentials is ever asked.
std::string Storage::s3_secret() {
  const bool configured = spec_.settings.contains("access_key_id") || spec_.settings.contains("access_key_id_file");
  const auto usual = [&](const char* variable) { return configured ? "" : environment({variable}); };
  std::string options =
      fmt::format("TYPE s3, PROVIDER config, KEY_ID {}, SECRET {}, SESSION_TOKEN {}, REGION {}",
                  literal(secret("access_key_id", usual("AWS_ACCESS_KEY_ID"))),
                  literal(secret("secret_access_key", usual("AWS_SECRET_ACCESS_KEY"))),
                  literal(secret("session_token", usual("AWS_SESSION_TOKEN"))),
                  literal(setting(spec_, "region", environment({"AWS_REGION", "AWS_DEFAULT_REGION"}))));
  if (!endpoint_.empty()) {
    std::string_view host = endpoint_;
    const bool encrypted = consume(host, "https://") || !consume(host, "http://");
    options += fmt::format(", ENDPOINT {}, USE_SSL {}", literal(host), encrypted);
  }
  return options + ", URL_STYLE " + literal(setting(spec_, "url_style", endpoint_.empty() ? "vhost" : "path"));
}

std::string Storage::http_secret() {
  const std::string token = secret("token");
  if (token.find_first_of("\r\n") != std::string::npos) throw Error(ErrorKind::config, "the token has a line break");
  return token.empty() ? "" : fmt::format("TYPE http, BEARER_TOKEN {}, SCOPE {}", literal(token), literal(root_));
}

std::string Storage::secret(const std::string& key, const std::string& otherwise) {
  std::string value = driftd::secret(spec_, key, key + "_file");
  if (value.empty()) value = otherwise;
  if (!value.empty() && std::ranges::count(secrets_, value) == 0) secrets_.push_back(value);
  return value;
}

std::string Storage::without_secrets(std::string message) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& value : secrets_) boost::algorithm::replace_all(message, value, "***");
  return message;
}

std::unique_ptr<Transport> Storage::open_transport() { return std::make_unique<FilesTransport>(shared_from_this()); }

void Storage::read(const Query& query, const std::stop_token& stop, const ValueSink& sink) {
  try {
    // So that the user's own queries can name files as tables do.
    const std::string setup = scheme_ == Scheme::local ? "SET file_search_path = " + literal(root_) : "";
    instance_.read(setup, query, spec_.timeouts.query, stop, sink);
  } catch (const Conflict&) {
    throw;
  } catch (const Error& error) {
    throw Error(error.kind(), without_secrets(error.what()));
  }
}

void Storage::drop_view(const std::string& name) noexcept {
  try {
    instance_.execute("DROP VIEW IF EXISTS " + name);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it only costs the memory of its text.
  }
}

}  // namespace driftd::files
