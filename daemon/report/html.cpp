#include "daemon/report/html.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "core/checked.h"
#include "core/result_json.h"
#include "daemon/report/assets.h"
#include "daemon/report/escape.h"
#include "daemon/report/html_result.h"
#include "daemon/report/wording.h"

namespace driftd::html {
namespace {

constexpr std::string_view kIcon =
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"
    "%3Cpath d='M1 3h11v4H1zM4 9h11v4H4z' fill='%232f6fed'/%3E%3C/svg%3E";

std::string hash_source(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  std::array<char, 2 * SHA256_DIGEST_LENGTH> base64{};
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(base64.data()), digest.data(), SHA256_DIGEST_LENGTH);
  return fmt::format("'sha256-{}'", base64.data());
}

std::string overview(const std::vector<const CheckResult*>& results) {
  std::string rows;
  for (std::size_t index = 0; const CheckResult* result : results) {
    rows += fmt::format(R"(<tr><th scope="row"><a href="#c{}">{}</a><td>{}<td class="gist">{}<td class="number" )"
                        R"(data-label="Rows checked">{})"
                        "\n",
                        index++, html_text(result->comparison), verdict(*result), html_text(gist_of(*result)),
                        result->error ? "&ndash;" : count_text(result->rows_checked));
  }
  return fmt::format(R"(<div class="card"><table class="fleet"><thead><tr><th>Comparison<th>State<th>Findings)"
                     R"(<th class="number">Rows checked<tbody>{}</table></div>)",
                     rows);
}

}  // namespace

std::string report(std::span<const CheckResult> results) {
  const std::vector<const CheckResult*> sorted = worst_first(results);
  const bool several = sorted.size() != 1;
  std::string body = several ? fmt::format("<header><h1>{}</h1></header>{}", tally_of(results), overview(sorted)) : "";
  std::optional<Instant> finished;
  for (std::size_t index = 0; const CheckResult* result : sorted) {
    body += fmt::format(R"(<article id="c{0}"><header><h{1}>{2}</h{1}>{3}</header>{4}{5}</article>)", index++,
                        several ? 2 : 1, html_text(result->comparison), verdict(*result), summary(*result),
                        findings(*result));
    if (was_checked(*result)) finished = std::max(finished, std::optional(finished_at(*result)));
  }
  const std::string title = several ? tally_of(results) : results[0].comparison + ": " + verdict_of(results[0]);
  return document(Kind::still, title,
                  fmt::format(R"(<span class="brand">driftd</span><span>Report{}</span>)",
                              finished ? " of " + moment(finished) : ""),
                  body);
}

std::string document(Kind kind, std::string_view title, std::string_view bar_markup, std::string_view main_markup) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{} · driftd</title>
<link rel="icon" href="{}">
<style>{}</style>
</head>
<body>
<div class="bar" role="banner">{}</div>
<main>{}</main>
{}</body>
</html>
)",
                     policy(kind), html_text(title), kIcon, kStyle, bar_markup, main_markup,
                     kind == Kind::live ? fmt::format("<script type=\"module\">{}</script>\n", kScript) : "");
}

const std::string& policy(Kind kind) {
  static const std::string still = fmt::format(
      "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {}", hash_source(kStyle));
  static const std::string live = fmt::format("{}; script-src {}; connect-src 'self'", still, hash_source(kScript));
  return kind == Kind::live ? live : still;
}

std::string badge(std::string_view tone, std::string_view text) {
  return fmt::format(R"(<span class="badge {}">{}</span>)", tone, html_text(text));
}

std::string verdict(const CheckResult& result) {
  const std::string_view state = name_of(result.state);
  return badge(state, spaced(state)) +
         (result.mode == Mode::sample && !result.error ? " " + badge("unknown", "estimate") : "");
}

std::string moment(std::optional<Instant> time) {
  if (!time) return "&ndash;";
  return fmt::format(R"(<time datetime="{}">{}</time>)", iso_time(*time), time_text(*time));
}

}  // namespace driftd::html
