#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// A row of canonical texts packed into one string, so that it can be hashed, compared and stored whole.
namespace driftd {

using Cell = std::optional<std::string_view>;  // Nothing for NULL.
using Key = std::string;                       // The packed cells of the key columns.

// Starts a cell that holds the SHA-256 of a long text. No UTF-8 text has this byte.
inline constexpr char kDigested = '\xfe';

// The length goes in front, seven bits to a byte, with zero for NULL.
inline void pack_cell(Cell cell, std::string& packed) {
  std::size_t length = cell ? cell->size() + 1 : 0;
  for (; length >= 0x80; length >>= 7U) packed += static_cast<char>(length | 0x80U);
  packed += static_cast<char>(length);
  if (cell) packed += *cell;
}

// Removes and returns the first cell. Throws std::out_of_range when there is none.
inline Cell unpack_cell(std::string_view& packed) {
  std::size_t length = 0;
  for (unsigned shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
    byte = static_cast<unsigned char>(packed.at(0));
    length |= std::size_t{byte & 0x7fU} << (shift % 64);
    packed.remove_prefix(1);
  }
  if (length == 0) return std::nullopt;
  const auto cell = packed.substr(0, length - 1);
  packed = packed.substr(length - 1);
  return cell;
}

}  // namespace driftd
