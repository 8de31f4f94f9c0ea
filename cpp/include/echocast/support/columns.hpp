// Many objects of one type as named arrays, laid out as in Apache Arrow.
//
// A type names its parts once, as `void fields(auto& visit) { visit("size", size), ...; }`. Each
// number becomes an array with an entry an object, under a name such as "members.weight". The items
// of a list, or of an optional part, lie end to end: those of object i run from entry i to entry
// i + 1 of an array such as "members.offsets".
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "echocast/support/types.hpp"

namespace echocast::columns {

// The arrays of one field. A struct has only children, and a list has offsets and one child.
struct Column {
  enum class Type { structure, offsets, real, integer, byte };

  std::string name;
  Type type;
  std::vector<Column> children = {};
  std::vector<char> written = {};     // by `append`, which gives lengths in place of offsets
  std::span<const char> stored = {};  // for `read`

  Index entry_size() const { return type == Type::byte ? 1 : 8; }

  void write(const void* data, std::size_t size) {
    const char* const bytes = static_cast<const char*>(data);
    written.insert(written.end(), bytes, bytes + size);
  }

  // How many objects are stored.
  Index size() const {
    if (type == Type::structure) return children[0].size();
    return std::ssize(stored) / entry_size() - (type == Type::offsets);
  }

  // The columns that hold an array, this one and those below it.
  std::vector<Column*> arrays() {
    std::vector<Column*> found;
    if (type != Type::structure) found.push_back(this);
    for (Column& child : children)
      for (Column* array : child.arrays()) found.push_back(array);
    return found;
  }
};

inline void require_intact(bool intact) { require(intact, "the fitted model is damaged"); }

namespace detail {

// Flags and enumerations take a byte.
template <class Number>
using Entry = std::conditional_t<sizeof(Number) == 1, std::uint8_t, Number>;

template <class List>
auto items(List& list) {
  return std::span(list.data(), list.size());
}

template <class Item>
auto items(std::optional<Item>& list) {
  return std::span(list ? &*list : nullptr, list.has_value());
}

void resize(auto& list, Index size) { list.resize(size); }

template <class Item>
void resize(std::optional<Item>& list, Index size) {
  require_intact(size <= 1);
  if (size) list.emplace();
}

template <class Part>
concept List = requires { typename Part::value_type; };

}  // namespace detail

// Empty columns for objects of this type.
template <class Part>
Column schema(const std::string& name = "") {
  using enum Column::Type;
  const std::string prefix = name.empty() ? "" : name + ".";
  if constexpr (std::is_scalar_v<Part>) {
    static_assert(sizeof(Part) == 1 || sizeof(Part) == 8);
    return {name, sizeof(Part) == 1 ? byte : std::is_floating_point_v<Part> ? real : integer};
  } else if constexpr (detail::List<Part>) {
    return {prefix + "offsets", offsets, {schema<typename Part::value_type>(name)}};
  } else {
    Column column{name, structure};
    auto visit = [&]<class Field>(const char* field, Field&) {
      column.children.push_back(schema<Field>(prefix + field));
    };
    Part().fields(visit);
    return column;
  }
}

template <class Part>
void append(Column& column, Part& part) {
  if constexpr (std::is_scalar_v<Part>) {
    column.write(&part, sizeof part);
  } else if constexpr (detail::List<Part>) {
    const auto items = detail::items(part);
    Index length = std::ssize(items);
    append(column, length);
    if constexpr (std::is_scalar_v<typename Part::value_type>)
      column.children[0].write(items.data(), items.size_bytes());
    else
      for (auto& item : items) append(column.children[0], item);
  } else {
    auto visit = [child = column.children.begin()](const char*, auto& field) mutable {
      append(*child++, field);
    };
    part.fields(visit);
  }
}

// Reads object i into a new `part`. Trusts nothing, because the arrays may come from a file.
template <class Part>
void read(const Column& column, Index i, Part& part) {
  if constexpr (std::is_scalar_v<Part>) {
    detail::Entry<Part> entry;
    require_intact(std::size_t(i) < column.stored.size() / sizeof entry);
    std::memcpy(&entry, column.stored.data() + i * sizeof entry, sizeof entry);
    // Whole numbers are counts, and sums of a few must not overflow.
    constexpr Index max_count = Index{1} << 40;
    if constexpr (std::is_same_v<Part, Index>) require_intact(0 <= entry && entry <= max_count);
    part = Part(entry);
  } else if constexpr (detail::List<Part>) {
    Index first, end;
    read(column, i, first), read(column, i + 1, end);
    require_intact(first <= end && end <= column.children[0].size());
    detail::resize(part, end - first);
    if constexpr (std::is_same_v<typename Part::value_type, double>)
      std::copy_n(column.children[0].stored.data() + first * sizeof(double),
                  (end - first) * sizeof(double), reinterpret_cast<char*>(part.data()));
    else
      for (auto& item : detail::items(part)) read(column.children[0], first++, item);
  } else {
    auto visit = [i, child = column.children.begin()](const char*, auto& field) mutable {
      read(*child++, i, field);
    };
    part.fields(visit);
  }
}

}  // namespace echocast::columns
