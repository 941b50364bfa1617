#include "core/values/nested.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

using Json = nlohmann::json;

// A document whose numbers keep all their digits.
struct Node {
  enum class Type : std::uint8_t { literal, string, array, object };

  Type type = Type::literal;
  std::string text;
  std::string name;  // As a member of an object.
  std::vector<Node> children;
};

class TreeBuilder final : public Json::json_sax_t {
 public:
  explicit TreeBuilder(bool keep_scale) : keep_scale_(keep_scale) {}

  [[nodiscard]] Node& root() { return open_.front().children.front(); }

  bool null() override { return add(Node::Type::literal, "null"); }
  bool boolean(bool value) override { return add(Node::Type::literal, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override { return add(Node::Type::literal, std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) override { return add(Node::Type::literal, std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& spelt) override {
    if (keep_scale_ && spelt.find_first_of("eE") == std::string::npos) return add(Node::Type::literal, spelt);
    const auto number = parse_decimal(spelt);
    if (!number) return false;
    std::string text;
    append_decimal(*number, text);
    return add(Node::Type::literal, std::move(text));
  }
  bool string(std::string& value) override { return add(Node::Type::string, std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool key(std::string& name) override {
    name_ = std::move(name);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(Node::Type::object); }
  bool start_array(std::size_t /*size*/) override { return open(Node::Type::array); }
  bool end_array() override { return close(); }
  bool end_object() override {
    // The last of a repeated name wins.
    auto& members = open_.back().children;
    std::ranges::reverse(members);
    std::ranges::stable_sort(
        members, {}, [](const Node& member) { return std::pair(member.name.size(), std::string_view(member.name)); });
    members.erase(std::ranges::unique(members, {}, &Node::name).begin(), members.end());
    return close();
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  bool add(Node::Type type, std::string text) {
    open_.back().children.push_back({type, std::move(text), std::exchange(name_, {}), {}});
    return true;
  }
  bool open(Node::Type type) {
    open_.push_back({type, {}, std::exchange(name_, {}), {}});
    return open_.size() <= kMaxJsonDepth + 1;
  }
  bool close() {
    Node finished = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(finished));
    return true;
  }

  bool keep_scale_;
  std::vector<Node> open_{1};
  std::string name_;
};

std::optional<Node> parse_json(std::string_view text, bool keep_scale = false) {
  TreeBuilder builder(keep_scale);
  // The parser would take a NUL for the end of the text.
  if (text.find('\0') != std::string_view::npos || !Json::sax_parse(text, &builder)) return std::nullopt;
  return std::move(builder.root());
}

void append_quoted(const std::string& text, std::string& out) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; })) {
    out += Json(text).dump();
  } else {
    out.append("\"").append(text).append("\"");
  }
}

void append_node(const Node& node, std::string& out) {  // NOLINT(misc-no-recursion): kMaxJsonDepth bounds it.
  if (node.type == Node::Type::literal) {
    out += node.text;
  } else if (node.type == Node::Type::string) {
    append_quoted(node.text, out);
  } else {
    const bool object = node.type == Node::Type::object;
    out += object ? '{' : '[';
    for (const Node& child : node.children) {
      if (&child != node.children.data()) out += ", ";
      if (object) {
        append_quoted(child.name, out);
        out += ": ";
      }
      append_node(child, out);
    }
    out += object ? '}' : ']';
  }
}

// NOLINTNEXTLINE(misc-no-recursion): kMaxJsonDepth bounds it.
void flatten(const Node& array, bool documents, std::vector<ArrayToken>& tokens) {
  tokens.push_back({ArrayToken::Type::open});
  for (const Node& child : array.children) {
    if (child.type == Node::Type::literal && child.text == "null") {
      tokens.push_back({ArrayToken::Type::null});
    } else if (documents || child.type == Node::Type::object) {
      append_node(child, tokens.emplace_back().text);
    } else if (child.type == Node::Type::array) {
      flatten(child, documents, tokens);
    } else {
      tokens.push_back({ArrayToken::Type::element, child.text, child.type == Node::Type::string});
    }
  }
  tokens.push_back({ArrayToken::Type::close});
}

std::optional<ArrayToken> consume_element(std::string_view& text) {
  ArrayToken token;
  if (!consume(text, "\"")) {
    const auto bare = text.substr(0, text.find_first_of(",{}\"\\"));
    text.remove_prefix(bare.size());
    token.text = trimmed(bare);
    if (token.text.empty()) return std::nullopt;
    return same_ignoring_case(token.text, "NULL") ? ArrayToken{ArrayToken::Type::null} : token;
  }
  while (!consume(text, "\"")) {
    consume(text, "\\");
    if (text.empty()) return std::nullopt;
    token.text += text.front();
    text.remove_prefix(1);
  }
  return token;
}

std::optional<std::vector<ArrayToken>> parse_array_literal(std::string_view text) {
  std::vector<ArrayToken> tokens;
  int depth = 0;
  do {
    for (text = trimmed(text); consume(text, "{"); ++depth) tokens.push_back({ArrayToken::Type::open});
    if (depth == 0) return std::nullopt;
    if (tokens.back().type != ArrayToken::Type::open || !text.starts_with('}')) {
      auto element = consume_element(text);
      if (!element) return std::nullopt;
      tokens.push_back(std::move(*element));
    }
    for (; depth > 0 && consume(text, "}"); --depth) tokens.push_back({ArrayToken::Type::close});
  } while (depth > 0 && consume(text, ","));
  if (depth != 0 || !text.empty()) return std::nullopt;
  return tokens;
}

void append_element(const std::string& text, std::string& out) {
  const bool quoted =
      text.empty() || same_ignoring_case(text, "NULL") || text.find_first_of("{},\"\\ \t\n\r\v\f") != std::string::npos;
  if (quoted) out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  if (quoted) out += '"';
}

}  // namespace

bool append_json(std::string_view text, bool keep_scale, std::string& out) {
  const auto document = parse_json(text, keep_scale);
  if (document) append_node(*document, out);
  return document.has_value();
}

std::optional<std::vector<ArrayToken>> parse_array(std::string_view text, bool documents) {
  if (trimmed(text).starts_with('{')) return parse_array_literal(text);
  if (const auto document = parse_json(text); document && document->type == Node::Type::array) {
    std::vector<ArrayToken> tokens;
    flatten(*document, documents, tokens);
    return tokens;
  }
  // PostgreSQL puts unusual bounds in front: [0:1]={7,8}
  const auto bounds_end = text.find_first_not_of("[]:-0123456789");
  if (bounds_end == 0 || bounds_end == std::string_view::npos || text[bounds_end] != '=') return std::nullopt;
  return parse_array_literal(text.substr(bounds_end + 1));
}

void append_array(const std::vector<ArrayToken>& tokens, std::string& out) {
  bool first = true;
  for (const ArrayToken& token : tokens) {
    if (!first && token.type != ArrayToken::Type::close) out += ',';
    first = token.type == ArrayToken::Type::open;
    if (token.type == ArrayToken::Type::element) {
      append_element(token.text, out);
    } else if (token.type == ArrayToken::Type::null) {
      out += "NULL";
    } else {
      out += first ? '{' : '}';
    }
  }
}

}  // namespace driftd
