#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/sql/endpoint.h"

// Proves on constants that a server hashes as driftd does, before a table's checksums are left to it.
namespace driftd {

// The engine's types of the kinds that the table has, an integer first. Nothing when it lacks one of them.
[[nodiscard]] std::optional<std::vector<ProbeType>> probe_types_for(const Engine& engine, const TableInfo& table);

// Has the server hash samples of each type, under every rule that a counterpart can give it, and says what came out
// wrong. Nothing when all is right. Throws Error: of kind `internal` when a sample does not even read back as it was
// written, since fetching the rows would then be no safer.
[[nodiscard]] std::optional<std::string> first_fault(const std::shared_ptr<Endpoint>& endpoint,
                                                     const std::shared_ptr<const Dialect>& dialect,
                                                     const std::vector<ProbeType>& types, HashScheme scheme,
                                                     const std::stop_token& stop);

// Whether the server gives the transcripts of transcriber.h for those samples.
[[nodiscard]] bool transcribes_rightly(const std::shared_ptr<Endpoint>& endpoint,
                                       const std::shared_ptr<const Dialect>& dialect,
                                       const std::vector<ProbeType>& types, const std::stop_token& stop);

}  // namespace driftd
