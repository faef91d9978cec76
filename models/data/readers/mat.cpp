#include "weft/models/data/readers/mat.hpp"

#include <algorithm>
#include <cmath>

#include <boost/locale/encoding_utf.hpp>
#include <dlfcn.h>
#include <fmt/core.h>
#include <matio.h>

#include "weft/graph/ir/limits.hpp"
#include "weft/graph/ir/names.hpp"
#include "weft/models/data/cells.hpp"
#include "weft/models/data/labels.hpp"

namespace weft {
namespace {

/// matio is loaded on first use: with HDF5 and all that it needs, it would delay every command.
template <class Function>
Function* load(const char* name) {
  static void* const library = dlopen(WEFT_MATIO_LIBRARY, RTLD_LAZY);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw Error("it takes " WEFT_MATIO_LIBRARY ", which is not installed");
  return reinterpret_cast<Function*>(function);  // NOLINT(*-reinterpret-cast)
}
#define MATIO(function) load<decltype(function)>(#function)  // NOLINT(*-macro-usage): for both its type and its name

/// matio tells of some damage only through its log.
bool& has_complained() {
  thread_local bool flag = false;
  return flag;
}

/// Numbers by columns, or else a list of texts.
struct Array {
  [[nodiscard]] std::size_t size() const { return rows * columns; }

  std::string name;
  std::size_t rows = 0;
  std::size_t columns = 1;
  std::vector<double> numbers;
  std::vector<std::string> texts;
};

std::size_t size_of(const matvar_t& variable) {
  double size = variable.rank > 0 ? 1 : 0;
  for (const std::size_t extent : std::span(variable.dims, static_cast<std::size_t>(variable.rank)))
    size *= static_cast<double>(extent);
  if (size * sizeof(double) > limits::file_bytes) throw Error("a variable in it is too large");
  return static_cast<std::size_t>(size);
}

template <class Element>
std::span<const Element> data_of(const matvar_t& variable) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): cells and structs hold pointers
  return {static_cast<const Element*>(variable.data), variable.data == nullptr ? 0 : variable.nbytes / sizeof(Element)};
}

std::vector<double> numbers_of(const matvar_t& variable) {
  const auto convert = [](auto data) { return std::vector<double>(data.begin(), data.end()); };
  switch (variable.isComplex != 0 ? MAT_C_EMPTY : variable.class_type) {
    case MAT_C_DOUBLE: return convert(data_of<double>(variable));
    case MAT_C_SINGLE: return convert(data_of<float>(variable));
    case MAT_C_INT8: return convert(data_of<std::int8_t>(variable));
    case MAT_C_UINT8: return convert(data_of<std::uint8_t>(variable));
    case MAT_C_INT16: return convert(data_of<std::int16_t>(variable));
    case MAT_C_UINT16: return convert(data_of<std::uint16_t>(variable));
    case MAT_C_INT32: return convert(data_of<std::int32_t>(variable));
    case MAT_C_UINT32: return convert(data_of<std::uint32_t>(variable));
    case MAT_C_INT64: return convert(data_of<std::int64_t>(variable));
    case MAT_C_UINT64: return convert(data_of<std::uint64_t>(variable));
    default: return {};
  }
}

/// One for each row of a matrix of characters.
std::vector<std::string> texts_of(const matvar_t& variable) {
  using boost::locale::conv::utf_to_utf;
  const auto widen = [](auto data) { return utf_to_utf<char32_t>(data.data(), data.data() + data.size()); };
  const std::u32string all =
      variable.data_size == 2 ? widen(data_of<char16_t>(variable)) : widen(data_of<char>(variable));
  std::vector<std::u32string> rows(std::min(variable.dims[0], all.size()));
  for (std::size_t n = 0; n < all.size() && !rows.empty(); ++n) rows[n % rows.size()] += all[n];
  std::vector<std::string> texts;
  for (const std::u32string& row : rows) texts.push_back(with_plain_spaces(utf_to_utf<char>(row)));
  return texts;
}

/// Of no size if it is no vector or matrix of real numbers or characters.
Array array_of(const matvar_t* variable, std::string name) {
  Array array{.name = std::move(name)};
  if (variable == nullptr || variable->rank != 2) return array;
  if (variable->class_type == MAT_C_CHAR) {
    array.texts = texts_of(*variable);
    array.rows = array.texts.size();
  } else if (array.numbers = numbers_of(*variable); !array.numbers.empty()) {
    if (array.numbers.size() != size_of(*variable)) throw Error("it is damaged or cut short");
    array.rows = variable->dims[0] == 1 ? variable->dims[1] : variable->dims[0];
    array.columns = array.numbers.size() / array.rows;
  }
  return array;
}

/// From cells, or from one field of an array of structs, where each holds a number, a text or nothing.
Array list_of(std::span<matvar_t* const> items, std::size_t stride, std::string name) {
  Array list{.name = std::move(name)};
  bool has_text = false;
  for (std::size_t n = 0; n < items.size(); n += stride) {
    const Array item = array_of(items[n], {});
    if (item.size() != 1 && items[n] != nullptr && size_of(*items[n]) > 0) return list;
    has_text = has_text || !item.texts.empty();
    list.numbers.push_back(item.numbers.empty() ? std::nan("") : item.numbers[0]);
    list.texts.push_back(item.size() == 0 ? ""
                                          : (item.texts.empty() ? fmt::format("{}", item.numbers[0]) : item.texts[0]));
  }
  list.rows = list.numbers.size();
  if (!has_text) list.texts.clear();
  return list;
}

void collect(const matvar_t* variable, const std::string& name, std::size_t depth, std::vector<Array>& arrays) {
  if (depth > limits::nesting) throw Error("its structs are nested too deeply");
  const matio_classes kind = variable == nullptr ? MAT_C_EMPTY : variable->class_type;
  if (kind == MAT_C_CELL && variable->rank == 2 && std::min(variable->dims[0], variable->dims[1]) == 1)
    return arrays.push_back(list_of(data_of<matvar_t*>(*variable), 1, name));
  if (kind != MAT_C_STRUCT) return arrays.push_back(array_of(variable, name));

  const std::span fields(MATIO(Mat_VarGetStructFieldnames)(variable),
                         MATIO(Mat_VarGetNumberOfFields)(const_cast<matvar_t*>(variable)));  // NOLINT(*-const-cast)
  const std::span items = data_of<matvar_t*>(*variable);
  for (std::size_t n = 0; n < std::min(fields.size(), items.size()); ++n) {
    const std::string field = name + '.' + fields[n];
    if (items.size() == fields.size()) {
      collect(items[n], field, depth + 1, arrays);
    } else {
      arrays.push_back(list_of(items.subspan(n), fields.size(), field));
    }
  }
}

std::vector<Array> read_arrays(const std::filesystem::path& path, const std::string& pattern) {
  has_complained() = false;
  MATIO(Mat_LogInitFunc)("weft", [](int /*level*/, char* /*message*/) { has_complained() = true; });
  const std::unique_ptr<mat_t, int (*)(mat_t*)> file(MATIO(Mat_Open)(path.c_str(), MAT_ACC_RDONLY), MATIO(Mat_Close));
  if (!file) throw Error(exists(path) ? "it is no MAT-file" : "there is no such file");

  std::vector<Array> arrays;
  using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;
  while (const Variable variable{MATIO(Mat_VarReadNextInfo)(file.get()), MATIO(Mat_VarFree)}) {
    // Objects, such as MATLAB's tables, keep their values in a variable without a name.
    const std::string name = variable->name == nullptr ? "" : variable->name;
    if (name.empty() || (!pattern.empty() && !matches(pattern, name))) continue;
    constexpr std::size_t best_compression = 1032;  // of zlib
    const std::size_t size = variable->class_type == MAT_C_SPARSE ? 0 : size_of(*variable);
    if (size > best_compression * file_size(path) ||
        (size > 0 && MATIO(Mat_VarReadDataAll)(file.get(), variable.get()) != 0))
      has_complained() = true;
    if (has_complained()) break;
    collect(variable.get(), name, 0, arrays);
  }
  if (has_complained()) throw Error("it is damaged or cut short");
  return arrays;
}

/// Those of the largest array. It lies on its side if the vectors are as long as it is wide.
std::size_t count_rows(const std::vector<Array>& arrays) {
  const Array& largest = *std::ranges::max_element(arrays, {}, &Array::size);
  const auto has_vector = [&](std::size_t rows) {
    return std::ranges::any_of(arrays, [&](const Array& array) { return array.columns == 1 && array.rows == rows; });
  };
  return !has_vector(largest.rows) && largest.columns > largest.rows && has_vector(largest.columns) ? largest.columns
                                                                                                    : largest.rows;
}

void add_columns(const Array& array, std::size_t rows, std::vector<Table::Column>& columns) {
  if (!array.texts.empty()) return void(columns.emplace_back(array.name, array.texts));
  const std::size_t count = array.size() / rows;
  for (std::size_t column = 0; column < count; ++column) {
    std::vector<double> numbers(rows);
    for (std::size_t row = 0; row < rows; ++row)
      numbers[row] = array.numbers[array.rows == rows ? column * rows + row : row * count + column];
    columns.emplace_back(count == 1 ? array.name : fmt::format("{}_{}", array.name, column + 1), std::move(numbers));
  }
}

/// The name of a struct that holds all of the columns says nothing.
void drop_common_struct(std::vector<Array>& arrays) {
  const std::string prefix = arrays[0].name.substr(0, arrays[0].name.find('.') + 1);
  if (!std::ranges::all_of(arrays, [&](const Array& array) { return array.name.starts_with(prefix); })) return;
  for (Array& array : arrays) array.name.erase(0, prefix.size());
}

}  // namespace

Table read_mat(const std::filesystem::path& path, const std::string& pattern) try {
  std::vector<Array> arrays = read_arrays(path, pattern);
  const std::size_t rows = arrays.empty() ? 0 : count_rows(arrays);
  if (rows == 0) {
    throw Error(fmt::format("it has no vector or matrix of real numbers{}; save a table's columns as such, or as CSV",
                            pattern.empty() ? "" : " named '" + pattern + "'"));
  }
  std::vector<std::string> others;
  std::erase_if(arrays, [&](const Array& array) {
    const bool fits = array.rows == rows || (array.columns == rows && rows > 1);
    if (!fits) others.push_back(array.name);
    return !fits;
  });
  drop_common_struct(arrays);

  std::vector<Table::Column> columns;
  for (const Array& array : arrays) add_columns(array, rows, columns);
  Table::Remarks remarks;
  if (!others.empty()) {
    remarks.notes.push_back(
        fmt::format("left out, as no columns of {} rows: {}; `sheet` chooses variables", rows, listed_names(others)));
  }
  return Table(std::move(columns), fmt::format("'{}'", path.string()), std::move(remarks));
} catch (const Error& error) {
  throw Error(fmt::format("cannot read '{}': {}", path.string(), error.message()));
}

}  // namespace weft
