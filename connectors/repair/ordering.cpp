#include "connectors/repair/ordering.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/values/text.h"

namespace driftd::repair {
namespace {

using Cells = std::vector<std::optional<std::string>>;

// An update, and the others that need a value which its row holds.
struct Node {
  const Edit* edit = nullptr;
  Cells before;
  Cells after;
  std::vector<Node*> followers;
  std::size_t awaited = 0;
};

// Empty unless all of the index's columns are compared.
std::vector<std::size_t> positions_of(const SidePlan& plan, const std::vector<std::string>& names) {
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < plan.columns.size(); ++position) {
    if (std::ranges::count(names, plan.columns[position].column.name) > 0) positions.push_back(position);
  }
  if (positions.size() < names.size()) positions.clear();
  return positions;
}

// Blind to case and padding, as a collation may be. Empty with a NULL, which clashes with nothing.
std::string entry_of(const Cells& cells, const std::vector<std::size_t>& positions) {
  std::string entry;
  for (const std::size_t position : positions) {
    if (!cells[position]) return "";
    pack_cell(case_folded(without_padding(cells[position].value_or(""))), entry);
  }
  return entry;
}

void link(std::vector<Node>& nodes, const std::vector<std::size_t>& positions) {
  std::map<std::string, Node*> holders;
  for (Node& node : nodes) {
    const std::string entry = entry_of(node.before, positions);
    if (!entry.empty() && entry != entry_of(node.after, positions)) holders[entry] = &node;
  }
  for (Node& node : nodes) {
    const auto holder = holders.find(entry_of(node.after, positions));
    if (holder == holders.end()) continue;
    holder->second->followers.push_back(&node);
    ++node.awaited;
  }
}

std::vector<Node> updates_of(const Job& job, const std::vector<Edit>& edits) {
  std::vector<Node> nodes;
  for (const Edit& edit : edits) {
    if (edit.removes() || edit.action == Edit::Action::insert) continue;
    Node& node = nodes.emplace_back(Node{&edit, canonical_texts(job.plan(), edit.old.values)});
    const Cells source = canonical_texts(job.context.plan.sides[kSource], edit.source);
    node.after = node.before;
    for (const auto& entry : edit.constants) node.after[entry.first] = source[entry.first];
  }
  for (const auto& index : job.target.unique) link(nodes, positions_of(job.plan(), index.second));
  return nodes;
}

}  // namespace

std::vector<const Edit*> in_order(const Job& job, const std::vector<Edit>& edits) {
  std::vector<const Edit*> ordered;
  for (const Edit& edit : edits) {
    if (edit.removes()) ordered.push_back(&edit);
  }
  std::vector<Node> updates = updates_of(job, edits);
  std::vector<const Node*> ready;
  for (const Node& node : updates) {
    if (node.awaited == 0) ready.push_back(&node);
  }
  for (std::size_t next = 0; next < ready.size(); ++next) {
    ordered.push_back(ready[next]->edit);
    for (Node* follower : ready[next]->followers) {
      if (--follower->awaited == 0) ready.push_back(follower);
    }
  }
  for (const Node& node : updates) {
    if (node.awaited == 0) continue;
    refuse(fmt::format("rows would have to swap the values of a unique constraint, which holds up the key {}",
                       key_text(node.edit->key)));
  }
  for (const Edit& edit : edits) {
    if (edit.action == Edit::Action::insert) ordered.push_back(&edit);
  }
  return ordered;
}

}  // namespace driftd::repair
