#include "weft/models/report/html.hpp"

namespace weft::reporting {

Html::Html(std::string_view text) {
  for (const char letter : text) {
    switch (letter) {
      case '&': markup_ += "&amp;"; break;
      case '<': markup_ += "&lt;"; break;
      case '>': markup_ += "&gt;"; break;
      case '"': markup_ += "&quot;"; break;
      case '\'': markup_ += "&#39;"; break;
      default: markup_ += letter;
    }
  }
}

}  // namespace weft::reporting
