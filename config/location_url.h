#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

// The URL syntax of a location. Errors are of kind `config`, and show nothing of the text.
namespace driftd::config {

// A location's connection in the keys of a configuration, before they are validated.
struct Address {
  std::map<std::string, std::string> keys;
  std::string table;
  std::string label;  // Without the table of a database.
};

// Moves the parameters of `text`, as in `?delimiter=;&table=orders`, to `address`, and returns what precedes them.
// A question mark that no `NAME=` follows stays, since a glob may hold one.
[[nodiscard]] std::string_view take_parameters(std::string_view text, Address& address);

// Nothing unless the scheme is that of a database server. `rest` follows the "://".
[[nodiscard]] std::optional<Address> read_server_url(std::string_view scheme, std::string_view rest);

// Throws Error when another table was named before.
void set_table(Address& address, std::string_view table);

}  // namespace driftd::config
