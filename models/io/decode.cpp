#include "weft/models/io/decode.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <boost/locale/utf.hpp>
#include <fmt/core.h>
#include <iconv.h>

#include "weft/models/io/files.hpp"

namespace weft {
namespace {

struct BinaryFormat {
  std::string_view signature;
  const char* name;
  const char* remedy = "export the table as CSV";
};

constexpr std::array binary_formats{
    BinaryFormat{"PAR1", "a Parquet file"},
    BinaryFormat{"ARROW1", "an Arrow or Feather file"},
    BinaryFormat{"FEA1", "a Feather file"},
    BinaryFormat{"\x89HDF", "an HDF5 file"},
    BinaryFormat{"CDF\x01", "a NetCDF file"},
    BinaryFormat{"CDF\x02", "a NetCDF file"},
    BinaryFormat{"\x93NUMPY", "a NumPy array"},
    BinaryFormat{"\x80\x04\x95", "a Python pickle"},
    BinaryFormat{"\x80\x05\x95", "a Python pickle"},
    BinaryFormat{"SQLite format", "an SQLite database"},
    BinaryFormat{"TDSm", "a TDMS file"},
    BinaryFormat{"MDF     ", "an MDF file"},
    BinaryFormat{"$FL2", "an SPSS file"},
    BinaryFormat{"<stata_dta>", "a Stata file"},
    BinaryFormat{"%PDF", "a PDF document"},
    BinaryFormat{"\x89PNG", "a PNG image"},
    BinaryFormat{"\xFF\xD8\xFF", "a JPEG image"},
    BinaryFormat{"\xD0\xCF\x11\xE0", "an .xls workbook or another old Office file", "save it as .xlsx"},
    BinaryFormat{"BZh", "a bzip2 archive", "unpack it"},
    BinaryFormat{"\3757zXZ", "an xz archive", "unpack it"},
    BinaryFormat{"\x28\xB5\x2F\xFD", "a Zstandard archive", "unpack it"},
    BinaryFormat{"7z\xBC\xAF", "a 7-Zip archive", "unpack it"},
    BinaryFormat{"\x1F\x8B", "a gzip archive", "end its name with .gz"},
    BinaryFormat{"MATLAB ", "a MAT-file", "end its name with .mat"},
    BinaryFormat{"RIFF", "a recording", "end the name of a WAV file with .wav"},
};

/// Where the text first has a zero byte or is not UTF-8, or else its size.
std::size_t end_of_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  text = text.substr(0, text.find('\0'));
  for (const char* at = text.begin(); at != text.end();) {
    std::uint64_t eight = 0;
    if (text.end() - at >= 8 && (std::memcpy(&eight, at, 8), (eight & 0x8080'8080'8080'8080) == 0)) {
      at += 8;
      continue;
    }
    const char* begin = at;
    const utf::code_point point = utf::utf_traits<char>::decode(at, text.end());
    if (point == utf::illegal || point == utf::incomplete) return static_cast<std::size_t>(begin - text.begin());
  }
  return text.size();
}

/// It ends with a zero byte at the first that is not in `encoding`.
std::string to_utf8(std::string& bytes, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)  // NOLINT(*-reinterpret-cast): how iconv reports failure
    throw Error(fmt::format("there is no encoding '{}'", encoding), {}, "iconv --list names them");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text(3 * bytes.size(), '\0');  // a byte such as cp1252's € becomes three
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter.get(), &in, &unread, &out, &room);
  text.resize(text.size() - room);
  if (unread > 0) text += '\0';
  return text;
}

}  // namespace

Source decode(Source bytes, const std::string& encoding) {
  const auto* binary = std::ranges::find_if(
      binary_formats, [&](const BinaryFormat& format) { return bytes.text.starts_with(format.signature); });
  if (!encoding.empty()) bytes.text = to_utf8(bytes.text, encoding);
  Source source = as_text(std::move(bytes));
  const std::size_t end = end_of_utf8(source.text);
  if (end == source.text.size()) return source;

  if (binary != binary_formats.end())
    throw Error(fmt::format("'{}' is {}, and not a table of text", source.name, binary->name), {}, binary->remedy);
  const auto line = std::ranges::count(std::string_view(source.text).substr(0, end), '\n') + 1;
  throw Error(fmt::format("line {} of '{}' is not {} text", line, source.name, encoding.empty() ? "UTF-8" : encoding),
              {}, "name the file's encoding with `encoding`, such as cp1252 or utf-16");
}

}  // namespace weft
