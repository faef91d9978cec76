#include "weft/models/report/page.hpp"

#include <algorithm>

#include "weft/models/report/text.hpp"

namespace weft::reporting {
namespace {

// The colours c0 to c6 are Okabe and Ito's, which stay apart in all common kinds of colour blindness.
constexpr std::string_view style = R"(
body{font:14px/1.45 Helvetica,Arial,sans-serif;color:#1a1a1a;background:#fff;max-width:960px;margin:32px auto;
  padding:0 20px;overflow-wrap:anywhere;print-color-adjust:exact;-webkit-print-color-adjust:exact}
h1{font-size:24px;margin:0 0 6px}
h2{font-size:17px;margin:30px 0 10px;padding-bottom:3px;border-bottom:1px solid #ccc;break-after:avoid}
p{margin:8px 0}
figure{margin:12px 0 20px;break-inside:avoid}
figcaption{color:#555;font-size:13px;margin-top:6px}
table{border-collapse:collapse;margin:4px 0;border-block:1.5px solid #1a1a1a;font-variant-numeric:tabular-nums}
th,td{padding:3px 10px;text-align:right}
td{white-space:nowrap}
thead{border-bottom:1px solid #1a1a1a}
th{overflow-wrap:normal}
.label{text-align:left;white-space:normal;overflow-wrap:break-word}
.wide{overflow-x:auto}
dl{display:grid;grid-template-columns:max-content auto;gap:2px 18px;margin:8px 0}
dt{color:#555}dd{margin:0}
pre{font-size:12px;background:#f6f6f6;padding:12px;white-space:pre-wrap}
.legend{font-size:13px;margin-bottom:4px}
.legend span{margin-right:18px}
.legend i{display:inline-block;width:16px;height:3px;margin:0 6px 3px 0;background:currentColor}
svg{max-width:100%;height:auto;vertical-align:top;font-size:12px;fill:none}
text{fill:#1a1a1a;text-anchor:middle}
.small{font-size:11px;fill:#555}.end{text-anchor:end}.start{text-anchor:start}.name{font-weight:bold}
.grid{stroke:#ececec}.frame{stroke:#555}.guide{stroke:#777;stroke-dasharray:4 3}.shade{fill:#e4e4e4}
.line,.faint,.dots,.cells{stroke:currentColor}
.line{stroke-width:1.6;stroke-linejoin:round}.faint{stroke-width:.8;opacity:.3}.dense{stroke-width:1;opacity:.6}
.dots{stroke-linecap:round}.band{fill:currentColor;opacity:.17}.bars{fill:currentColor;opacity:.7}
.c0{color:#0072b2}.c1{color:#d55e00}.c2{color:#009e73}.c3{color:#e69f00}.c4{color:#cc79a7}.c5{color:#56b4e9}
.c6{color:#333}
.columns{color:#e9e9e9}.trained{color:#fde3b0}.frozen{color:#bfe0f6}.fixed{color:#fff}.plant{color:#ecd3e1}
.block{fill:currentColor;stroke:#555}.net{fill:#fafafa;stroke:#bbb}
.flow{stroke:#555;stroke-width:1.1}.delay{stroke:#d55e00;stroke-width:1.4;stroke-dasharray:4 2.5}
.legend .dot{width:8px;height:8px;margin-bottom:1px;border-radius:4px}
.legend .key{height:11px;margin-bottom:-1px;border:1px solid #555}
.legend .dashes{height:0;background:none;border-top:2px dashed #d55e00}
@media print{body{margin:0;padding:0;zoom:.7}}
)";

}  // namespace

Html paragraph(const std::string& text) { return text.empty() ? Html() : Html::of("<p>{}</p>\n", text); }

Html section(const std::string& heading, const Html& body) {
  return body.empty() ? body : Html::of("<section><h2>{}</h2>\n{}</section>\n", heading, body);
}

Html figure(const Html& body, const std::string& caption) {
  return body.empty() ? body : Html::of("<figure>{}<figcaption>{}</figcaption></figure>\n", body, caption);
}

Html table(const std::vector<Cells>& rows, std::size_t labels) {
  if (rows.size() < 2) return {};
  std::vector<Html> lines(rows.size());
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const Cells& row) { return row[column].empty(); })) continue;
    for (std::size_t n = 0; n < rows.size(); ++n) {
      const char* tag = n == 0 ? "th" : "td";
      lines[n] += column < labels ? Html::of(R"(<{0} class="label">{1}</{0}>)", tag, rows[n][column])
                                  : Html::of("<{0}>{1}</{0}>", tag, rows[n][column]);
    }
  }
  Html body;
  for (std::size_t n = 1; n < lines.size(); ++n) body += Html::of("<tr>{}</tr>\n", lines[n]);
  return Html::of(R"(<div class="wide"><table><thead><tr>{}</tr></thead>{}</table></div>)", lines[0], body);
}

Html list(const Facts& facts) {
  Html items;
  for (const auto& [name, value] : facts) {
    if (!value.empty()) items += Html::of("<dt>{}</dt><dd>{}</dd>\n", name, value);
  }
  return items.empty() ? items : Html::of("<dl>{}</dl>\n", items);
}

std::string page(const ReportOptions& options, const Html& body, const Facts& more, const std::string& recipe) {
  Facts facts{{"Command", options.command}, {"Warm-up", options.warmup > 0 ? counted(options.warmup, "step") : ""}};
  facts.insert(facts.end(), more.begin(), more.end());
  const Html settings = list(facts) + (recipe.empty() ? Html() : Html::of("<pre>{}</pre>\n", recipe));
  return Html::of(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1>
{2}{3}</body></html>
)",
                  options.title, style, body, section("Settings", settings))
      .str();
}

}  // namespace weft::reporting
