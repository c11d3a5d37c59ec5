// Reading: however a file was saved, it gives the clean file's cells or a message with the cause.
#include <gmock/gmock.h>
#include <mercer/mercer.h>

#include <cmath>
#include <random>

#include "io/batches.h"
#include "io/dates.h"
#include "io/numbers.h"
#include "io/text.h"
#include "io/text_decoder.h"
#include "tables/column_values.h"

namespace mercer {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Cells = std::vector<std::vector<std::string>>;

/// Each column as its name and then its values, with numbers in one spelling.
Cells cells_of(std::string_view file, const ReadOptions& options = {}) {
  const Dataset data = parse_dataset(file, options, "f");
  const auto& table = std::get<io::Table>(data.contents().rows);
  const auto batches = io::batches_of(data);
  const Schema schema;
  const io::Speller speller(batches->outline(), schema, {});
  Cells result;
  for (const io::TableColumn& column : table.columns) {
    const io::Spelling spelling = speller.for_training(column);
    result.push_back({column.name});
    if (io::parse_numbers(table, column, spelling).texts == 0) {
      for (const double value : io::read_numbers(table, column, spelling).values)
        result.back().push_back(std::isnan(value) ? "" : io::format_number(value));
    } else {
      const auto [levels, codes] = io::read_levels(column, spelling);
      for (const Index code : codes) result.back().push_back(levels[code].text);
    }
  }
  return result;
}

io::LibsvmRows rows_of(std::string_view file) {
  return std::get<io::LibsvmRows>(parse_dataset(file).contents().rows);
}

std::string refusal_of(std::string_view file, const ReadOptions& options = {}) {
  try {
    if (parse_dataset(file, options, "f").format() == DataFormat::table) cells_of(file, options);
  } catch (const FileError& error) {
    return error.what();
  }
  return "accepted";
}

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

TEST(ReadTable, EveryWayOfSavingGivesTheSameCells) {
  const Cells expected = {{"size", "1.5", "-2000"}, {"town", "Zürich", "Oslo"}, {"y", "0", "1"}};
  const std::u16string wide = u"size\ttown\ty\r\n1.5\tZürich\t0\r\n-2000\tOslo\t1\r\n";
  for (const std::string& file : {
           "size,town,y\n1.5,Zürich,0\n-2000,Oslo,1\n"s,
           "size,town,y\r\n1.5,Zürich,0\r-2000,Oslo,1"s,
           "\xEF\xBB\xBFsize,town,y\n1.5,Zürich,0\n-2000,Oslo,1\n"s,

           "size,town,y\n1.5,Zu\u0308rich,0\n-2000,Oslo,1\n"s,
           "size;town;y\n1,5;Zürich;0\n-2.000;Oslo;1\n"s,
           "size;town;y\n1,5;Zürich;0\n-2\u00A0000;Oslo;1\n"s,
           "size|town|y\n1.5|Zürich|0\n-2e3|Oslo|1.0\n"s,
           "  size  town y\n  1.5 Zürich\t0\n-2000 \"Oslo\" +1 \n"s,
           "\"size\",\"town\",\"y\"\n\"1.5\",\"Zürich\",\"0\"\n\"(2,000)\", \"Oslo\" ,\"1\"\n"s,
           "size , town , y \n $1.50 , Zürich , 0\n 2000- , Oslo , 1\n"s,
           "size,town,y,\n1.5,Zürich,0,\n-2000,Oslo,1,\n,,,\n"s,
           "size,town,y\n1.5,Zürich,0,\n-2000,Oslo,1,\n"s,
           "\n\nsize,town,y\n\n1.5,Zürich,0\n   \n,,\n-2000,Oslo,1\n\n"s,
           "Towns,,\n,,\nsize,town,y\n1.5,Zürich,0\n-2000,Oslo,1\n"s,
           "Exported:,2020\nsep=,\nsize,town,y\n1.5,Zürich,0\n-2000,Oslo,1\n"s,
           "# made by a, b, c\n# size,town,y\n1.5,Zürich,0\n-2000,Oslo,1\n"s,
           "size,town,y\n1.5,Zürich,0\nsize,town,y\n-2000,Oslo,1\n"s,
           "\uFEFFsize,town,y\n1.5,Zürich,0\n\uFEFF\"size\",town,y\n-2000,Oslo,1\n\x1A"s,
           "size|town|y\n--:|:-:|---\n1.5|Zürich|0\n-2000|Oslo|1\n"s,
           "```csv\nsize,town,y\n1.5,Zürich,0\n-2000,Oslo,1\n```\n"s,
           std::string(1000, '\n') + "size,town,y\n1.5,Zürich,0\n-2000,Oslo,1\n",
           as_utf16(u"\uFEFF" + wide, false),
           as_utf16(u"\uFEFF" + wide, true),

       }) {
    EXPECT_EQ(cells_of(file), expected) << io::printable(file);
  }
}

TEST(ReadTable, QuotesProtectSeparatorsLineEndsAndQuotes) {
  EXPECT_THAT(cells_of("a,y\n\"x,1\",1\n\"two\r\nlines\",2\n\"say \"\"hi\"\"\",3\n5\" nail,4\n")[0],
              ElementsAre("a", "x,1", "two\nlines", "say \"hi\"", "5\" nail"));
}

TEST(ReadTable, LongCellsComeBackWhole) {
  for (const std::size_t length : {127, 128, 16384, 200000}) {
    const std::string cell(length, 'x');
    EXPECT_THAT(cells_of("a,y\n" + cell + ",1\nb,2\n")[0], ElementsAre("a", cell, "b"));
  }
}

TEST(ReadTable, AFirstRowIsAHeaderOnlyIfItIsUnlikeTheRest) {
  const auto first_name = [](std::string_view file) { return cells_of(file)[0][0]; };
  EXPECT_EQ(first_name("1,2,a\n3,4,b\n"), "column 1");
  EXPECT_EQ(first_name("?,2,a\n3,4,b\n5,6,a\n"), "column 1");
  EXPECT_EQ(first_name("red,yes\nblue,no\nred,no\n"), "column 1");
  EXPECT_EQ(first_name("colour,ripe\nblue,no\nred,no\n"), "colour");
  EXPECT_EQ(first_name("6,215;6,510\n0,500;3,503\n4,375;2,444\n2,100;0,500\n"), "column 1");
  EXPECT_EQ(first_name("0,1,2\n0.5,1.5,1\n"), "0");
  EXPECT_EQ(first_name("2019,2020,total\n5,6,11\n"), "2019");
  EXPECT_THAT(refusal_of("7,3,x\n5,6,11\n"), HasSubstr("--header or --no-header"));
  EXPECT_EQ(cells_of("7,3,x\n5,6,11\n", {.header = true})[0][0], "7");
}

TEST(ReadTable, AHeaderMayShareANameWithAValueBelowIt) {
  std::string rows, narrow;
  for (int i = 0; i < 20; ++i) {
    rows += "red,flat,edible\nbrown,round,poisonous\n";
    narrow += "red,edible\nbrown,poisonous\n";
  }
  EXPECT_EQ(cells_of("colour,cap,edible\n" + rows)[2][0], "edible");
  EXPECT_EQ(cells_of("white,flat,edible\n" + rows)[2][0], "column 3");
  EXPECT_THAT(refusal_of("colour,edible\n" + narrow), HasSubstr("--header or --no-header"));
}

TEST(ReadTable, RowNamesThatTheHeaderLeavesOutAreAColumn) {
  EXPECT_EQ(cells_of("a b\n1 0.5 p\n2 7 q\n"),
            (Cells{{"Unnamed: 0", "1", "2"}, {"a", "0.5", "7"}, {"b", "p", "q"}}));
  EXPECT_EQ(cells_of("\"a\",\"b\"\n\"Fiat\",1,2\n\"Volvo\",3,4\n"),
            (Cells{{"Unnamed: 0", "Fiat", "Volvo"}, {"a", "1", "3"}, {"b", "2", "4"}}));
  EXPECT_EQ(cells_of("a,b\n1,5,\n2,6,\n"), (Cells{{"a", "1", "2"}, {"b", "5", "6"}}));
}

TEST(ReadTable, NamesBecomeUnique) {
  const Cells cells = cells_of(",x,x,x.1\n1,2,3,4\n");
  EXPECT_THAT((std::vector{cells[0][0], cells[1][0], cells[2][0], cells[3][0]}),
              ElementsAre("Unnamed: 0", "x", "x.1", "x.1.1"));
}

TEST(ReadTable, ADoubtfulDecimalMarkIsSettledByEvidenceOrRefused) {
  EXPECT_EQ(cells_of("a;y\n1.234;1\n0.5;2\n")[0][1], "1.234");
  EXPECT_EQ(cells_of("a;y\n1.234;1\n5;2,5\n")[0][1], "1234");
  EXPECT_EQ(cells_of("a,y\n\"1,234\",1\n")[0][1], "1234");
  EXPECT_EQ(cells_of("a\ty\n1.234\t1\n")[0][1], "1.234");
  EXPECT_EQ(cells_of("a;y\n1,234;1\n", {.decimal_mark = ','})[0][1], "1.234");
  EXPECT_THAT(refusal_of("a;y\n7;0\n1,234;1\n"),
              HasSubstr("f, line 3, column \"a\": \"1,234\" could be 1234 or 1.234"));
}

TEST(ReadTable, MissingValuesHaveManySpellings) {
  EXPECT_THAT(cells_of("a,y\n1,1\n,1\nNA,1\n?,1\nnan,1\n#DIV/0!,1\nNone,1\n-999,1\n",
                       {.missing = {"-999"}})[0],
              ElementsAre("a", "1", "", "", "", "", "", "", ""));
  EXPECT_THAT(cells_of("a,y\nSome,1\nNone,1\n-,1\nN/A,1\n")[0],
              ElementsAre("a", "Some", "None", "-", ""));
}

TEST(ReadTable, FaultsNameTheirLine) {
  EXPECT_THAT(refusal_of("a,b,c\n1,2,3\n4,5\n6,7,8\n"),
              HasSubstr("f, line 3: the row that starts with \"4\" has 2 cells"));
  EXPECT_THAT(refusal_of("a,b\n1,2\n3,4,5\n6,7\n"), HasSubstr("line 3"));
  EXPECT_THAT(refusal_of("a,b,c\n1,2\n3,4,5\n6,7,8\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal_of("1,2\n3,4,5\n6,7,8\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal_of("a,b\n1,2,3\n4,5,6\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal_of("a,b\n1,x\n2,\"open\n3,y\n"), HasSubstr("line 3: a quote"));
  EXPECT_THAT(refusal_of("a,b\n1,x\n2,\"open\n3,\"y\"\n"), HasSubstr("line 3: a quote"));
  EXPECT_THAT(refusal_of("a,b\n"), HasSubstr("a header but no data"));
  EXPECT_THAT(refusal_of(""), HasSubstr("no data"));
  EXPECT_THAT(refusal_of("PK\x03\x04 and so on"), HasSubstr("zip archive"));
}

TEST(ReadTable, LimitsAreRefusedByName) {
  EXPECT_THAT(refusal_of(std::string(max_line_bytes + 1, 'x')), HasSubstr("limit of 64 MiB"));
  EXPECT_THAT(refusal_of(std::string(max_table_columns, ',')), HasSubstr("1,000,000 columns"));
  EXPECT_THAT(refusal_of("a,b\n1,2\n", {.max_bytes = 7}), HasSubstr("--max-data"));
}

TEST(ReadLibsvm, EveryWayOfSavingGivesTheSameRows) {
  for (const char* file : {
           "1 1:0.5 3:-2\n-1\n2.5 2:1\n",
           "\xEF\xBB\xBF+1 1:.5\t3:-2 \r\n-1\r\n2.5 2:1e0",
           "1 1:0.5 3:-2\n\uFEFF-1\n2.5 2:1\n\x1A",
           "# comment\n\n1.0 3:-2 1:0.5 # note 9:9\n-1 2:0\n \n2.5 qid:7 2:1\n",
       }) {
    SCOPED_TRACE(file);
    const io::LibsvmRows rows = rows_of(file);
    EXPECT_THAT(rows.labels, ElementsAre(1, -1, 2.5));
    EXPECT_THAT(rows.offsets, ElementsAre(0, 2, 2, 3));
    EXPECT_THAT(rows.indices, ElementsAre(1, 3, 2));
    EXPECT_THAT(rows.values, ElementsAre(0.5, -2, 1));
  }
}

TEST(ReadLibsvm, FaultsNameTheirLineAndToken) {
  for (const std::string token : {"2:nan", "2:inf", "2:1e999", "2:.", "2:", "0.5", "-2:1", "2.0:1",
                                  "4294967297:1", "2:1,5"}) {
    EXPECT_THAT(refusal_of("1 1:1\n1 1:1 " + token), HasSubstr("f, line 2: \"" + token + '"'));
  }
  EXPECT_THAT(refusal_of("1 1:1 2:1 1:2"), HasSubstr("line 1: index 1 occurs twice"));
  EXPECT_THAT(refusal_of("nan 1:1"), HasSubstr("the label \"nan\""));
  EXPECT_THAT(refusal_of("1,2 1:1 2:1"), HasSubstr("the label \"1,2\""));
  EXPECT_THAT(refusal_of("1 1:1\n2:1\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal_of("# nothing\n", {.format = DataFormat::libsvm}), HasSubstr("no data"));
}

TEST(ReadLibsvm, TimesOfDayDoNotMakeATableLibsvm) {
  for (const char* file :
       {"1,2020-01-01 12:30\n2,2020-01-02 13:30\n", "1\t12:30\t5\n2\t13:30\t6\n",
        "Mon 12:30,5\nTue 13:30,6\n", "06/09/21 05:25 AM|8\n05/07/20 02:43 AM|5\n",
        "8,6/9/21 5:25 AM,6/9/21 5:25 PM\n5,5/7/20 2:43 AM,5/7/20 2:43 PM\n"}) {
    EXPECT_EQ(parse_dataset(file).format(), DataFormat::table) << file;
  }
}

TEST(ReadDataset, MangledFilesAreEncodedOrRefused) {
  std::mt19937 random(1);
  const std::string_view alphabet = "\"\n\r,;:\t #.-e019xy\xFF\xC3";
  int encoded = 0, refused = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::string file =
        trial % 2 == 0 ? "a,b,y\n1.5,\"p\",0\n2,q,1\n,p,1\n" : "1 1:2 3:4\n0 0:1\n1 2:5\n";
    for (int i = 0; i < 3; ++i)
      file.replace(random() % file.size(), random() % 3, 1, alphabet[random() % alphabet.size()]);
    try {
      const EncodedDataset training = encode_for_training(parse_dataset(file));
      ASSERT_EQ(training.data.x.rows(), std::ssize(training.data.y)) << io::printable(file);
      ++encoded;
    } catch (const FileError&) {
      ++refused;
    }
  }
  EXPECT_GT(encoded, 100);
  EXPECT_GT(refused, 100);
}

TEST(TextDecoder, WherePiecesEndDoesNotMatter) {
  const std::string bytes = as_utf16(u"\uFEFFa\r\n\U0001F600\r\r\nb", false);
  for (std::size_t cut = 4; cut < bytes.size(); ++cut) {
    io::TextDecoder decoder("f", "");
    std::string text;
    decoder.decode(bytes.substr(0, cut), text);
    decoder.decode(bytes.substr(cut), text);
    EXPECT_EQ(text, "a\n\U0001F600\n\nb") << cut;
  }
}

TEST(Numbers, OnlyFullGroupsAreThousands) {
  EXPECT_EQ(io::parse_cell("1,234,567.5", '.'), 1234567.5);
  EXPECT_EQ(io::parse_cell("1.234.567,5", ','), 1234567.5);
  EXPECT_EQ(io::parse_cell("12.5%", '.'), 0.125);
  for (const char* text : {"1,5", "0,125", "1,2345", "1234,567", "1,234,56", "1 2", "--1", "+-1",
                           "1-2", ".", "0x10", "nan"}) {
    EXPECT_EQ(io::parse_cell(text, '.'), std::nullopt) << text;
  }
}

TEST(Dates, EverySpellingGivesTheSameDay) {
  constexpr double leap_day = 18321;  // 50 years with 12 leap days, then 59 days.
  const auto days = [](std::string_view text, DateOrder order = DateOrder::day_first) {
    return io::parse_time(text, order).value_or(io::Time{NAN}).days;
  };
  for (const char* text :
       {"2020-02-29", "2020/2/29", "20200229", "29.02.2020", "29/2/20", "29-Feb-20", "29FEB2020",
        "February 29, 2020", "Sat, 29 Feb 2020", "2020-02-29T00:00:00Z",
        "2020-02-29 05:30:00+05:30", "2020-02-28T16:00-0800", "29/02/2020 12:00 AM"}) {
    EXPECT_EQ(days(text), leap_day) << text;
  }
  EXPECT_EQ(days("2/29/2020 6:00 pm", DateOrder::month_first), leap_day + 0.75);
  EXPECT_EQ(days("20-02-29", DateOrder::year_first), leap_day);
  for (const char* text : {"2020-02", "Feb-20", "2020 Feb", "2020M02", "02/2020", "February 2020"})
    EXPECT_EQ(days(text), leap_day - 28) << text;
  EXPECT_EQ(days("1969-12-31 12:00:00.000"), -0.5);
  EXPECT_EQ(io::format_date(leap_day + 0.75), "2020-02-29");
  for (const char* text :
       {"2021-02-29", "1.2.3", "10-14", "9:00-17:00", "25:00", "8:10:", "8:10:.",
        "8:10:9223372036854775807", "2020-02-29T0810x", "2020-02-29x", "May", "1234"})
    EXPECT_FALSE(io::is_time(text)) << text;
}

TEST(Text, PrintableLeavesNothingForATerminalToObey) {
  EXPECT_EQ(io::printable("é\x1b[2J\n\xFF\u009B\xC0\x80"), "é\\x1b[2J\\n\\xff\\u009b\\xc0\\x80");
}

TEST(Text, NamesMatchInEitherCaseBeyondAscii) {
  EXPECT_EQ(io::name_key("ÂGE Łódź ŽIVOT ΒΑΡΟΣ"), io::name_key("âge_łÓdŹ-život βαρος"));
  EXPECT_EQ(io::name_key("ЁМКОСТЬ"), io::name_key("ёмкость"));
  EXPECT_NE(io::name_key("a×b"), io::name_key("a÷b"));
}

TEST(Quantities, AreReadAsDocumented) {
  EXPECT_EQ(parse_budget("5000000", 10), 5'000'000);
  EXPECT_EQ(parse_budget("1e7", 10), 10'000'000);
  EXPECT_EQ(parse_budget("1%", 32561), 10'602'187);
  EXPECT_EQ(parse_budget("1", 100), 1);
  EXPECT_EQ(parse_budget("1.0", 100), 10'000);
  EXPECT_EQ(parse_budget("1e30", 1), std::numeric_limits<Index>::max());
  EXPECT_EQ(parse_bytes("1048576"), 1 << 20);
  EXPECT_EQ(parse_bytes("4000M"), Index{4000} << 20);
  EXPECT_EQ(parse_bytes("1.5GiB"), Index{3} << 29);
  EXPECT_EQ(parse_seconds("250ms"), 0.25);
  EXPECT_EQ(parse_seconds("1.5h"), 5400);
  for (const char* text : {"", "abc", "-1", "1,5", "nan", "inf", "5x"}) {
    EXPECT_THROW(std::ignore = parse_budget(text, 10), std::invalid_argument) << text;
    EXPECT_THROW(std::ignore = parse_bytes(text), std::invalid_argument) << text;
    EXPECT_THROW(std::ignore = parse_seconds(text), std::invalid_argument) << text;
  }
}

}  // namespace
}  // namespace mercer
