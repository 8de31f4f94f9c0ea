// Huge pages for large arrays.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace echocast {

// Call this before the values are first written. As in NumPy, it is for large arrays, where a fault
// for every 4 KB costs several times as much as filling them.
template <class T>
void ask_for_huge_pages([[maybe_unused]] T* values, [[maybe_unused]] std::size_t count) {
#ifdef MADV_HUGEPAGE
  constexpr std::uintptr_t huge_page = 2 << 20;
  const auto address = reinterpret_cast<std::uintptr_t>(values);
  const std::uintptr_t first = (address + huge_page - 1) / huge_page * huge_page;
  const std::uintptr_t last = (address + sizeof(T) * count) / huge_page * huge_page;
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
#endif
}

}  // namespace echocast
