#pragma once

// What a model can and cannot take at face value in a table that it is to predict.

#include <optional>
#include <string>
#include <vector>

#include "weft/models/core/model.hpp"

namespace weft {

/// The cells of one input column that need a word.
struct Caution {
  std::string column;
  std::vector<std::size_t> outside;     // rows beyond the range of the training rows
  std::size_t filled = 0;               // missing cells
  std::vector<std::size_t> unreadable;  // rows with a bad cell, a label that it has never seen, or a cell that it needs
  std::optional<Error> fault;           // of one of those
  std::size_t faulty_row = 0;
};

/// One for each input column that has such cells.
std::vector<Caution> cautions(const Model& model, const Table& table);

/// "row 3" or "rows 3, 7": the first few, counted from 1.
std::string listed_rows(std::vector<std::size_t> rows);

/// The cautions in words, with one note for each kind.
std::vector<std::string> notes_on(const std::vector<Caution>& cautions);

/// The rows of a table that a model can predict. In a sequence, the row before stands in for one that it cannot.
/// Throws the first fault if there are none.
Rows readable_rows(const Model& model, const Table& table);

}  // namespace weft
