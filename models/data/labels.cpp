#include "weft/models/data/labels.hpp"

#include <algorithm>
#include <array>
#include <locale>
#include <set>
#include <vector>

#include <boost/locale/encoding_utf.hpp>

namespace weft {
namespace {

/// The bytes of the space that `text` begins with, if any.
std::size_t leading_space(std::string_view text) {
  if ((text[0] & 0x80) == 0) return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r') ? 1 : 0;
  constexpr std::array<std::string_view, 17> spaces{"\u00a0", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004",
                                                    "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200a",
                                                    "\u200b", "\u202f", "\u205f", "\u3000", "\ufeff"};
  const auto* found = std::ranges::find_if(spaces, [&](std::string_view space) { return text.starts_with(space); });
  return found == spaces.end() ? 0 : found->size();
}

const std::locale& unicode() {
  static const std::locale locale(std::locale::classic(), "C.UTF-8", std::locale::ctype);
  return locale;
}

std::wstring lowered(std::wstring text) {
  for (wchar_t& letter : text) letter = std::tolower(letter, unicode());
  return text;
}

/// Whether each word is in small letters, in capitals, or capitalised: not mS or AaBb.
bool has_plain_case(const std::wstring& text) {
  for (std::size_t n = 1; n < text.size(); ++n) {
    const bool is_inner_capital = std::isupper(text[n], unicode()) && std::isalpha(text[n - 1], unicode());
    if (is_inner_capital && (std::islower(text[n - 1], unicode()) || std::islower(text[n + 1], unicode())))
      return false;
  }
  return true;
}

/// The spellings that differ only in letter case.
struct Family {
  /// One of them is so much commoner that the others are slips.
  [[nodiscard]] bool has_slips() const { return 10 * (rows - commonest_rows) <= commonest_rows; }
  /// No symbol or grade, but a word that is the same in any case.
  [[nodiscard]] bool is_word() const { return is_plain && letters.size() >= 3; }

  std::vector<std::string> spellings;
  std::string commonest;
  std::size_t commonest_rows = 0;
  std::size_t rows = 0;
  std::set<wchar_t> letters;
  bool is_plain = true;
};

std::vector<Family> families_of(const std::map<std::string, std::size_t>& counts) {
  std::map<std::wstring, Family> all;
  for (const auto& [spelling, rows] : counts) {
    const std::wstring wide = boost::locale::conv::utf_to_utf<wchar_t>(spelling);
    const std::wstring lower = lowered(wide);
    Family& family = all[lower];
    family.spellings.push_back(spelling);
    family.rows += rows;
    family.is_plain = family.is_plain && has_plain_case(wide);
    if (rows > family.commonest_rows) std::tie(family.commonest, family.commonest_rows) = std::tie(spelling, rows);
    std::ranges::copy_if(lower, std::inserter(family.letters, family.letters.end()),
                         [](wchar_t letter) { return std::isalpha(letter, unicode()); });
  }
  std::vector<Family> families;
  for (auto& [lower, family] : all) {
    if (family.spellings.size() > 1) families.push_back(std::move(family));
  }
  return families;
}

}  // namespace

std::string with_plain_spaces(std::string_view text) {
  const auto could_be_odd = [](unsigned char byte) { return byte < ' ' || byte >= 0x80; };
  if (std::ranges::none_of(text, could_be_odd) && !text.starts_with(' ') && !text.ends_with(' ') &&
      text.find("  ") == std::string_view::npos)
    return std::string(text);
  std::string plain;
  while (!text.empty()) {
    const std::size_t space = leading_space(text);
    const bool has_width = !text.starts_with("\u200b") && !text.starts_with("\ufeff");
    if (space == 0) {
      plain += text[0];
    } else if (has_width && !plain.empty() && plain.back() != ' ') {
      plain += ' ';
    }
    text.remove_prefix(std::max<std::size_t>(space, 1));
  }
  if (plain.ends_with(' ')) plain.pop_back();
  return plain;
}

std::map<std::string, std::string> unify_case(const std::map<std::string, std::size_t>& counts) {
  const std::vector<Family> families = families_of(counts);
  // A column with both Yes and yes also means the same by No and no.
  if (std::ranges::none_of(families, &Family::is_word) && !std::ranges::all_of(families, &Family::has_slips)) return {};
  std::map<std::string, std::string> unified;
  for (const Family& family : families) {
    if (!family.is_plain && !family.has_slips()) continue;
    for (const std::string& spelling : family.spellings) unified[spelling] = family.commonest;
  }
  return unified;
}

}  // namespace weft
