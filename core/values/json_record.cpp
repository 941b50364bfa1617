#include "core/values/json_record.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace driftd {
namespace {

constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
constexpr bool opens(char c) { return c == '{' || c == '['; }
constexpr bool closes(char c) { return c == '}' || c == ']'; }

// The size of the string that the text starts with, quotes included.
std::size_t string_size(std::string_view text) {
  for (std::size_t quote = text.find('"', 1); quote != std::string_view::npos; quote = text.find('"', quote + 1)) {
    const std::size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote + 1;
  }
  return text.size();
}

std::size_t value_size(std::string_view text) {
  std::size_t at = 0;
  for (int depth = 0; at < text.size();) {
    const char c = text[at];
    if (depth == 0 && (c == ',' || c == ':' || closes(c) || is_space(c))) break;
    depth += (opens(c) ? 1 : 0) - (closes(c) ? 1 : 0);
    at += c == '"' ? string_size(text.substr(at)) : 1;
  }
  return at;
}

// Passes over the one mark that goes before a name or a value, and takes that.
std::string_view take_after_mark(std::string_view& text) {
  const auto skip_spaces = [&] {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  };
  skip_spaces();
  text.remove_prefix(text.empty() ? 0 : 1);
  skip_spaces();
  const std::string_view taken = text.substr(0, value_size(text));
  text.remove_prefix(taken.size());
  return taken;
}

bool has_escape(std::string_view text) { return text.find('\\') != std::string_view::npos; }

std::string_view unquoted(std::string_view string, std::string& room) {
  if (!has_escape(string)) return string.substr(1, string.size() - 2);
  room = std::string_view(boost::json::parse(string).as_string());
  return room;
}

}  // namespace

bool JsonRecord::next() {
  const std::string_view name = take_after_mark(rest_);
  if (!name.starts_with('"')) return false;
  name_ = unquoted(name, unescaped_name_);
  value_ = take_after_mark(rest_);
  return !value_.empty();
}

std::string_view JsonRecord::document() {
  if (!opens(value_.front()) && !has_escape(value_)) return value_;
  respelt_value_.clear();
  for (std::string_view rest = value_; !rest.empty();) {
    const char c = rest.front();
    const std::string_view token = rest.substr(0, c == '"' ? string_size(rest) : 1);
    rest.remove_prefix(token.size());
    if (closes(c) && respelt_value_.ends_with(',')) respelt_value_.pop_back();
    if (c == '"' && has_escape(token)) {
      respelt_value_ += boost::json::serialize(boost::json::parse(token));
    } else if (!is_space(c)) {
      respelt_value_ += token;
    }
  }
  return respelt_value_;
}

std::string_view JsonRecord::text() { return value_.starts_with('"') ? unquoted(value_, respelt_value_) : document(); }

}  // namespace driftd
