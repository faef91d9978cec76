#pragma once

#include <cstdlib>
#include <new>

#include <sys/mman.h>

#include "weft/graph/compile/emit/arena.hpp"

namespace weft::compile {

/// Allocates arenas. Large ones get huge pages, since a walk down a matrix would touch a small page at every step.
template <class T>
struct PageAllocator {
  using value_type = T;

  T* allocate(std::size_t count) {
    constexpr Count huge_page = Count{2} << 20;
    const auto bytes = static_cast<Count>(count * sizeof(T));
    const Count alignment = bytes < huge_page / 2 ? arena_alignment : huge_page;
    const auto size = static_cast<std::size_t>(round_up(bytes, alignment));
    void* memory = std::aligned_alloc(static_cast<std::size_t>(alignment), size);
    if (memory == nullptr) throw std::bad_alloc();
    if (alignment == huge_page) madvise(memory, size, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }
  bool operator==(const PageAllocator&) const = default;
};

}  // namespace weft::compile
