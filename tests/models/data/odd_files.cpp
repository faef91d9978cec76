// Tables as instruments, loggers and spreadsheets write them.

#include <cmath>

#include "support.hpp"
#include "weft/models/data/readers/number_format.hpp"
#include "weft/models/io/files.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

using Texts = std::vector<std::string>;

Table odd(const std::string& name, const TableFormat& format = {}) {
  return read_table(test_case("files/" + name), format);
}

std::string first_note(const std::string& name) { return odd(name).remarks().notes.at(0); }

Texts labels_of(const Table::Column& column) {
  Texts labels;
  for (std::size_t row = 0; row < column.size(); ++row) labels.push_back(column.label(row));
  return labels;
}

}  // namespace

TEST_CASE("an instrument's file gives its names, and all of its rows") {
  for (const auto& [file, names] : std::map<std::string, Texts>{{"scope_wide_header.csv", {"X", "CH1", "CH2"}},
                                                                {"scope_numbered.csv", {"x-axis", "1", "2"}},
                                                                {"lab.lvm", {"X_Value", "u", "y"}},
                                                                {"logger.dat", {"TIMESTAMP", "RECORD", "u", "y"}}}) {
    INFO(file);
    const Table table = odd(file);
    CHECK(table.names() == names);
    CHECK(table.column(names.back()).numbers().size() == 300);
    CHECK(table.column(names.back()).number(0) == -0.0035);
  }
  CHECK_CONTAINS(first_note("logger.dat"), "the 2 rows below the header");
  CHECK(odd("units_dashes.csv").column("load").number(0) == 1555.5);
  CHECK(odd("percent_header.csv").names() == Texts{"temp (degC)", "gap (um)", "force (N)"});
  CHECK(odd("repeated_header.csv").column("temp").numbers() == odd("fortran.dat").column("temp").numbers());
  CHECK_CONTAINS(first_note("repeated_header.csv"), "repeats the header");
}

TEST_CASE("settings, units and rules around the names are told from them") {
  for (const std::string heading : {
           "t,y,Start,Increment\nSequence,VOLT\n",
           "Model,MSO44\nChannel,CH1\nVertical Units,V\nt,y\n",
           "Model,MSO44\nRecord Length,3\nt,y\n",
           "Logger,site 4,CR300,E17,Table1\nt,y\nTS,V\n,Avg\n",
           "t,y\n(ms),(V)\n\n",
           "t,y\nTime since the start,Height of the float\ns,mm\n",
           "t,y\n-----,-----\n",
           "t,y\n===========\n",
           "t,y\n,kPa\n",
           "% Model,plate\n% Table,first\n%t,y\n",
           "# Made by,me\nt,y\n",
           "// run 4\n// t,y\n",
           "# t,y\n# s,mV\n",
           "Run 3, June, second shift\nt,y\n",
       }) {
    INFO(heading);
    CHECK(to_csv(table_of(heading + "0,1.5\n1,2.5\n2,4\n")) == "t,y\n0,1.5\n1,2.5\n2,4\n");
  }
  for (const std::string heading : {
           "Channel,CH1,CH2\nProbe,10X,10X\nUnits,V,V\nt,u,y\n",
           "Scale,CH1:1.0,CH2:2.0\nt,u,y\nSecond,Volt,Volt\n",
           "t,u,y\nscale,1.0,1.0\ns,V,A\n",
           "t,u,y\nUnit,V,V\nRange,10,10\n",
       }) {
    INFO(heading);
    CHECK(to_csv(table_of(heading + "0,1.5,7\n1,2.5,8\n")) == "t,u,y\n0,1.5,7\n1,2.5,8\n");
  }
  CHECK(table_of("alloy,y\nName,Depth\nbrass,1\nsteel,2\nbrass,3\n").column("y").numbers() == Numbers{1, 2, 3});
  CHECK(table_of("a,b,c\nmm,kg,s\nn.d.,2,3\n1,1,2\n2,3,4\n").rows() == 3);
  CHECK(table_of("name,y\nx,lost\nz,gone\nv,1\nw,2\n").rows() == 4);
  CHECK(to_csv(table_of("time,1\nsecond,Volt\n0,1.5\n1,2.5\n")) == "time,1\n0,1.5\n1,2.5\n");
  CHECK(table_of("t,ratio,m\ns,1,kg\n0,1.5,2\n").rows() == 1);
  CHECK(table_of("Serial,1234\nat,y\n2024-01-01,1\n2024-01-02,2\n").column("y").numbers() == Numbers{1, 2});
  CHECK(table_of("% fat,y\n1,2\n").names() == Texts{"% fat", "y"});
  CHECK(table_of("id,a,b\nS1,lost,lost\nS2,1,2\nS3,3,4\n").rows() == 3);
  CHECK(to_csv(table_of("t,y,Comment\n0,1,start\n1,2\n2,3\n3,4\n")) == "t,y,Comment\n0,1,start\n1,2,\n2,3,\n3,4,\n");
}

TEST_CASE("joined files are one table, unless their names or units differ") {
  const std::string first = "\xEF\xBB\xBFRun,1\nFirst run\nt,y\ns,mm\n0,1\n1,2\n";
  const Table table = table_of(first + "\xEF\xBB\xBFRun,2\nSecond run\nt,y\ns,mm\n0,3\n1,4\n2,5\n3,6\n4,7\n");
  CHECK(table.column("y").numbers() == Numbers{1, 2, 3, 4, 5, 6, 7});
  CHECK_ERROR(table_of(first + "y,t\n3,0\n4,1\n5,2\n").column("y").numbers(), "'t' in column 'y'");
  CHECK_ERROR(table_of(first + "t,y\ns,cm\n0,3\n1,4\n2,5\n").column("y").numbers(), "'cm' in column 'y'");
}

TEST_CASE("names that are alike get those of their groups" * doctest::skip(!WEFT_WITH_WORKBOOKS)) {
  const Texts names{"Inlet temp", "Inlet flow", "Outlet temp", "Outlet flow"};
  CHECK(odd("two_row_header.xlsx").names() == names);
  CHECK(table_of("Inlet,,Outlet,\ntemp,flow,temp,flow\nK,l/s,°C,kg/h\n1,2,3,4\n").names() == names);
  CHECK(table_of("Inlet,Inlet,Outlet,Outlet\ntemp,flow,temp,flow\n1,2,3,4\n").names() == names);
  CHECK(table_of("run,A,,B,,yield\n,x,y,x,y,\n1,2,3,4,5,6\n").names() ==
        Texts{"run", "A x", "A y", "B x", "B y", "yield"});

  const Table table = odd("three_row_header.xlsx");
  CHECK(table.names() == Texts{"batch", "Day in temp", "Day in flow", "Day out temp", "Day out flow", "Night in temp",
                               "Night in flow", "Night out temp", "Night out flow"});
  CHECK(table.column("batch").numbers() == Numbers{7, 7, 8, 8});
}

TEST_CASE("a workbook reads as its sheet shows" * doctest::skip(!WEFT_WITH_WORKBOOKS)) {
  const Texts alloys = labels_of(odd("merged.xlsx").column("alloy"));
  CHECK(Texts(alloys.begin(), alloys.begin() + 10) == Texts(10, "brass"));
  CHECK(alloys[10] != "brass");
  CHECK(odd("d1904.xlsx").column("day").label(0) == "2024-03-01 00:00:00");
  CHECK(odd("sigma_yy.xlsx").column("stress").number(0) == 100.5);
  CHECK(odd("times.xlsx").column("t").label(1) == "10:05:00");
  CHECK(odd("times.xlsx").column("dur").label(0) == "00:00:30");
  CHECK(odd("xw.xlsx").names() == Texts{"Temp (C)", "a_x0041_b", "twice", "y"});
  CHECK_ERROR(Learner(odd("pandas_formula.xlsx")).column("stress"), "formula in column 'stress' was never calculated");
  CHECK(odd("pandas_formula.xlsx").column("y").number(0) == 3.496407126267673);
}

TEST_CASE("a cell's format tells dates, times and durations from numbers") {
  const auto shown = [](double days, const char* code) { return days_as_text(days, shown_by(code), false); };
  CHECK(shown(45352, "[$-409]d-mmm;@") == "2024-03-01");
  CHECK(shown(45352.4375, "dd/mm/yy") == "2024-03-01 10:30:00");
  CHECK(shown(45352.4375, "h:mm AM/PM") == "2024-03-01 10:30:00");
  CHECK(shown(1, "yyyy") == "1900-01-01");
  CHECK(shown(1.25 / 86400, "mm:ss.00") == "00:00:01.250");
  CHECK(shown(1.5, "[h]:mm") == "36:00:00");
  for (const char* code : {"General", "0.00E+00", "0.0 mm", "[Red]0", "\"day \"0", "\\h0", "_(* #,##0_)", "@"})
    CHECK(shown_by(code) == Shown::number);
}

TEST_CASE("odd spaces and careless case make no new label") {
  const auto labels = [](const std::string& cells) {
    return labels_of(table_of("a\n" + cells, {.delimiter = ','}).column("a"));
  };
  CHECK(Learner(odd("label_spaces.csv")).column("material").width() == 3);
  CHECK(labels("cast iron\ncast  iron\u3000\n\u200bCast Iron\nCAST IRON\n") == Texts(4, "cast iron"));
  CHECK(labels("Yes\nyes\nYes\nno\nNo\nno\n") == Texts{"Yes", "Yes", "Yes", "no", "no", "no"});
  CHECK(labels("Zürich\nZÜRICH\nZürich\n") == Texts(3, "Zürich"));
  CHECK(labels("M\nM\nM\nM\nM\nM\nM\nM\nM\nM\nm\n") == Texts(11, "M"));
  CHECK(labels("b\nB\nb\nB\n") == Texts{"b", "B", "b", "B"});
  CHECK(labels("mS\nMS\nmPa\nMPa\nAA\nAa\n") == Texts{"mS", "MS", "mPa", "MPa", "AA", "Aa"});
  CHECK(table_of("a,b\nbrass,1\nbrass,2\nBrass,3\n").only(std::array<std::size_t, 1>{2}).column("a").label(0) ==
        "brass");
}

TEST_CASE("columns of numbers are labels on request, and stay so for the model") {
  CHECK_ERROR(Learner(odd("grades.csv")).column("grade"), "`labels` 'grade'");
  CHECK_ERROR(odd("grades.csv", {.labels = {"grade,tmp"}}), "did you mean 'temp'?");
  Learner learner(odd("grades.csv", {.labels = {"grade"}}));
  const Value grade = learner.column("grade");
  CHECK(grade.width() == 5);
  learner.columns("force", {"force"}, Scale::none());
  learner.predicts("force", slice(grade, 4, 5));
  CHECK(predict(learner.result(), table_of("grade\n410\n304\n")).column("force").numbers() == Numbers{1, 0});
}

TEST_CASE("the hint for a bad cell names its cause") {
  for (const auto& [cell, hint] : std::map<std::string, std::string>{{"5 mm", "units belong"},
                                                                     {"<0.1", "it is a limit"},
                                                                     {"#REF!", "mend the formula"},
                                                                     {"2024-03-01", "a date or a time"},
                                                                     {"1.5x", "correct it"}}) {
    CHECK_ERROR(table_of("a,b\n1.5,1\n" + cell + ",2\n2,3\n3,4\n").column("a").numbers(), hint);
  }
  CHECK(table_of("a\tb\n1,200\t2,500\n").remarks().notes ==
        Texts{"'a', 'b' may have separators of thousands; see `decimal`"});
}

TEST_CASE("Fortran's exponents are numbers, and names of wells are not") {
  CHECK(table_of("a\n5.58D+01\n-1.d-2\n2.5d1\n").column("a").numbers() == Numbers{55.8, -0.01, 25});
  CHECK_FALSE(table_of("a,b\n1D2,1\n").column("a").has_number(0));
}

TEST_CASE("text is UTF-8 unless its encoding is named") {
  CHECK_ERROR(odd("cp1252.csv"), "is not UTF-8 text; name the file's encoding with `encoding`");
  CHECK_ERROR(odd("utf16.txt"), "`encoding`");
  CHECK(odd("cp1252.csv", {.encoding = "cp1252"}).column("Temp (°C)").number(0) == 55.8);
  CHECK(odd("utf16.txt", {.encoding = "utf-16"}).column("temp").numbers() ==
        odd("fortran.dat").column("temp").numbers());
  CHECK_ERROR(table_of("a\n1\n\x81\n", {.encoding = "cp1252"}), "line 3 of");
  CHECK_ERROR(odd("cp1252.csv", {.encoding = "klingon"}), "no encoding 'klingon'");
}

TEST_CASE("packed text is read, and other formats and files that are cut short are named") {
  CHECK(to_csv(odd("plain.csv.gz")) == to_csv(odd("fortran.dat")));
  CHECK_ERROR(read_table(Folder().write("a.tsv.gz", read_bytes(test_case("files/plain.csv.gz")).substr(0, 300))),
              "cut short");
  CHECK_ERROR(odd("plain.parquet"), "is a Parquet file");
  CHECK(table_of("PAR1,PAR2\n1,2\n").rows() == 1);
  CHECK_ERROR(odd("cut.wav"), WEFT_WITH_SOUND ? "cut short" : "needs the feature 'sound'");
}

TEST_CASE("a MAT-file gives its vectors, matrices and lists as columns" * doctest::skip(!WEFT_WITH_MAT)) {
  CHECK(to_csv(odd("plain.mat")) == to_csv(odd("fortran.dat")));
  CHECK(to_csv(odd("struct.mat")) == "t,X_1,X_2,side,ok,material\n0,1,2,1,1,Öl\n1,3,4,2,0,brass\n2,5,6,3,1,\n");
  CHECK_CONTAINS(first_note("struct.mat"), "'Ts', 'run.z'");
  CHECK(to_csv(odd("wide.mat")) == "t,u_1,u_2\n0,1,4\n1,2,5\n2,3,6\n");
  CHECK(to_csv(odd("wide.mat", {.sheet = "val*"})) == "val_t\n7\n8\n9\n10\n");
  std::string swollen = read_bytes(test_case("files/wide.mat"));
  swollen[247] = 2;  // the highest byte of the columns of u
  CHECK_ERROR(read_table(Folder().write("a.mat", swollen)), "damaged");
  CHECK_ERROR(read_table(Folder().write("a.mat", read_bytes(test_case("files/plain.mat")).substr(0, 1100))),
              "cut short");
}

TEST_CASE("Weft reads back the CSV that it writes") {
  const Texts texts{"=1+1", "'=1+1", "'tis", "-dP (bar)", "@a", "# 2", "a;b", "a|b", "cast iron", "say \"x\""};
  for (const std::string& text : texts) {
    INFO(text);
    for (const std::size_t width : {1U, 2U}) {
      Table table({{text, Texts(3, text + "s")}});
      if (width == 2) table.add({"y", Numbers{1, 2, 3}});
      const Table again = table_of(to_csv(table));
      CHECK(again.names() == table.names());
      CHECK(labels_of(again.column(text)) == Texts(3, text + "s"));
    }
  }
  CHECK(to_csv(table_of("'-dP,b\n'=x,1\n")) == "'-dP,b\n'=x,1\n");
  CHECK(table_of(to_csv(table_of("1,2\n3,4\n"))).column("2").numbers() == Numbers{2, 4});
  CHECK(to_csv(table_of("id,y\n007,1\n12345678901234567891,2\n")) == "id,y\n007,1\n12345678901234567891,2\n");

  const double nothing = std::nan("");
  const std::string holes = to_csv(Table({{"y", Numbers{nothing, 1, nothing}}}));
  CHECK(holes == "y\n\"\"\n1\n\"\"\n");
  CHECK(to_csv(table_of(holes)) == holes);
}

TEST_CASE("every case to predict is a row") {
  const TableFormat cases{.keeps_rows = true};
  CHECK(to_csv(read_table(test_case("rows/to_predict.csv"), cases)) ==
        "case,a,b\nmin,1,1\n,,\n\"# 2\",1.2,1.2\nmean,1.5,1.5\nmax,2,2\n");
  CHECK(to_csv(table_of("a\n1\n\n# paused\n3\n\n", cases)) == "a\n1\n\"\"\n3\n");
  CHECK(to_csv(table_of("a,b\n1,2\n\na,b\n3,4\n,\n", cases)) == "a,b\n1,2\n3,4\n,\n");

  const Table ragged = table_of("a,b\n1,2\n3\n4,5,6\n7,8\n", cases);
  CHECK(ragged.column("b").number(3) == 8);
  CHECK_FALSE(ragged.column("a").has_number(1));
  CHECK_FALSE(ragged.column("a").is_missing(1));
  CHECK_ERROR(ragged.only(std::array<std::size_t, 1>{2}).column("a").label(0), "data.csv:4:1: error: this row has too");
}

TEST_CASE("a read-only file is not replaced") {
  const Folder folder;
  const std::filesystem::path path = folder.write("m.weft", "old");
  permissions(path, std::filesystem::perms::owner_read);
  CHECK_ERROR(require_writable(path), "it is read-only");
  CHECK_ERROR(write_atomically(path, "new"), "it is read-only");
  CHECK(read_bytes(path) == "old");
}

}  // namespace weft::test
