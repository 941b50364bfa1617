// Value text, against the C library, nlohmann's parser and plain arithmetic on digits.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/values/json_record.h"
#include "core/values/nested.h"
#include "core/values/number.h"
#include "core/values/rule.h"
#include "core/values/text.h"
#include "core/values/zone.h"
#include "tests/fuzz/fuzz.h"

namespace driftd {
namespace {

// Nothing when it does not parse. Else the text must be its own canonical text, and the hashed one must mean the same.
std::optional<std::string> canonical(Rule rule, std::string_view spelt) {
  rule.hashed_like_numeric = true;
  const auto written = [&](auto append, std::string_view from) {
    std::string text;
    append(rule, Text{from}, text);
    return text;
  };
  std::string text = written(append_canonical, spelt);
  if (text.starts_with(kUnparsed)) {
    EXPECT_EQ(text.substr(1), spelt);
    return std::nullopt;
  }
  if (text.find(kUnparsed) != std::string::npos) return text;  // An element of an array did not parse.
  EXPECT_EQ(written(append_canonical, text), text);
  EXPECT_EQ(written(append_canonical, written(append_hashed, spelt)), text);
  return text;
}

// Writing such a number out may take it past the limits of what is read.
bool has_digits_in_a_row(const std::string& text, int count) {
  return std::ranges::search_n(text, count, true, {}, is_digit).begin() != text.end();
}

TEST(Fuzz, Numbers) {
  const Corpus corpus{.seeds = {"1.50", "-0", "+007.100e-3", " .5E+2 ", "1e401", "4.9e-324", "16777217", "NaN", "-inf",
                                "12345678901234567890.0987654321"},
                      .words = {"0", "00", "9", ".", "e", "e-", "-", "+", "308", "38", "inity"}};
  fuzz(corpus, [](const std::string& spelt) {
    if (spelt.find_first_of("eE") != std::string::npos && has_digits_in_a_row(spelt, 6)) return false;
    const auto text = canonical({.form = Form::decimal}, spelt);
    const std::string bare(trimmed(spelt));
    char* end = nullptr;
    const long double expected = std::strtold(bare.c_str(), &end);
    if (bare.find_first_not_of("0123456789.eE+-") == std::string::npos) {
      EXPECT_EQ(text.has_value(), !bare.empty() && end == bare.c_str() + bare.size());
    }
    if (!text || *text == "NaN" || !is_ascii(bare)) return text.has_value();
    EXPECT_EQ(std::strtold(text->c_str(), nullptr), expected);
    const double real = std::strtod(bare.c_str(), nullptr);
    const auto as_double = canonical({.form = Form::float64}, spelt);
    const auto as_float = canonical({.form = Form::float32}, spelt);
    EXPECT_TRUE(as_double ? std::strtod(as_double->c_str(), nullptr) == real : std::isinf(real));
    const float single = std::strtof(bare.c_str(), nullptr);
    EXPECT_TRUE(as_float ? std::strtof(as_float->c_str(), nullptr) == single : std::isinf(single));
    return true;
  });
}

// Two whole numbers of thousandths, and how far to move the point of both.
TEST(Fuzz, Tolerances) {
  const Corpus corpus{.seeds = {"1000 1010 0", "-5 5 1", "0 11 40", "990000 1000000 -200", "999999999999999999 1 20"},
                      .words = {"0", "1", "9", "-"}};
  fuzz(corpus, [](const std::string& line) {
    std::istringstream in(line);
    std::int64_t a = 0;
    std::int64_t b = 0;
    int places = 0;
    if (!(in >> a >> b >> places) || places < -250 || places > 250) return false;
    const auto spelt = [&](std::int64_t units) { return std::to_string(units) + "e" + std::to_string(places - 3); };
    const auto size = [](Int128 number) { return number < 0 ? -number : number; };
    const Int128 gap = size(Int128{a} - b);
    EXPECT_EQ(numbers_within({.relative = 0.01}, spelt(a), spelt(b)), gap * 100 <= std::max(size(a), size(b)));
    // A whole double stands for its exact value, which is a power of ten only up to here.
    if (places <= 22) {
      EXPECT_EQ(numbers_within({.absolute = std::stod(spelt(10))}, spelt(a), spelt(b)), gap <= 10);
    }
    return true;
  });
}

const Corpus kTimestamps{
    .seeds = {"2024-01-02 03:04:05.123456+05:30", "2024-02-29T23:59:59Z", "20240102T030405,5-0800", "2024/1/2",
              "2 Jan 2024 03:04", "January 2, 2024", "0044-03-15 (BC) 24:00", "1969-12-31 23:59:59 BC", "-infinity",
              "2024-10-27 02:30:00", "2024-03-31 02:30:00"},
    .words = {"0", "1", "2", "9", "-", ":", ".", " ", "T", "Z", "+", " UTC", " BC", "feb", "60", "24", "31"}};

TEST(Fuzz, Timestamps) {
  fuzz(kTimestamps, [](const std::string& spelt) {
    if (has_digits_in_a_row(spelt.substr(0, 7), 7) && !has_digits_in_a_row(spelt.substr(0, 8), 8)) return false;
    const auto text = canonical({.form = Form::timestamp}, spelt);
    EXPECT_EQ(canonical({.form = Form::date}, spelt).has_value(), text.has_value());
    if (!text) return false;
    const Moment moment = to_moment(Text{spelt}).value();
    EXPECT_EQ(to_moment(Text{*text}), moment);
    std::tm fields{};
    const char* end = strptime(spelt.c_str(), "%Y-%m-%d %H:%M:%S", &fields);
    if (end != nullptr && *end == '\0' && fields.tm_hour < 24) {
      EXPECT_EQ(moment, Moment{timegm(&fields)});
    }
    return true;
  });
}

TEST(Fuzz, Zones) {
  fuzz(kTimestamps, [](const std::string& spelt) {
    const auto moment = to_moment(Text{spelt});
    if (!moment) return false;
    for (const char* name : {"Europe/Berlin", "Australia/Lord_Howe"}) {
      const ZoneShift& shift = *ZoneShift::between("", name);
      const Moment moved = shift(*moment);
      EXPECT_EQ(std::ranges::count(shift.preimages(moved), *moment), 1);
      if (moment->seconds < ZoneShift::kFirstMoved || moment->seconds >= ZoneShift::kEndOfMoved) continue;
      const std::chrono::sys_seconds instant{std::chrono::seconds(moment->seconds)};
      EXPECT_EQ(moved.seconds, std::chrono::locate_zone(name)->to_local(instant).time_since_epoch().count());
    }
    return true;
  });
}

TEST(Fuzz, TimesOfDay) {
  const Corpus corpus{.seeds = {"03:04", "24:00:00", "3:04:05.000000001-08", "00:00:00,5 +05:30 UTC"},
                      .words = kTimestamps.words};
  fuzz(corpus, [](const std::string& spelt) {
    if (!canonical({.form = Form::time}, spelt)) return false;
    const Moment time = to_time_of_day(Text{spelt}).value();
    const Moment on_first_day = to_moment(Text{"1970-01-01 " + std::string(trimmed(spelt))}).value();
    EXPECT_EQ((time.seconds - on_first_day.seconds) % kSecondsPerDay, 0);
    EXPECT_EQ(time.nanos, on_first_day.nanos);
    return true;
  });
}

TEST(Fuzz, Intervals) {
  const Corpus corpus{.seeds = {"1 year 2 mons -3 days +04:05:06.5", "-P1Y2M3WT4H5M6.5S", "5 mins, 0.25 secs"},
                      .words = {"9", "-", " ", "T", "M", "D", " day", " weeks", " hour", ":00", "999999999"}};
  fuzz(corpus, [](const std::string& spelt) {
    const Rule rule{.form = Form::interval};
    std::string unchecked;
    if (has_digits_in_a_row(spelt, 13)) return append_interval(spelt, unchecked);
    const auto text = canonical(rule, spelt);
    if (!text) return false;
    EXPECT_NE(canonical(rule, *text + " 1 day"), canonical(rule, *text + " 24 hours"));
    EXPECT_EQ(canonical(rule, *text + " 1 year -12 mons 1 week -7 days 1 hour -60 mins"), text);
    return true;
  });
}

TEST(Fuzz, Uuids) {
  fuzz({.seeds = {"A0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, .words = {"-", "f", "G"}}, [](const std::string& spelt) {
    std::string shape = spelt;
    std::ranges::replace_if(shape, [](unsigned char c) { return std::isxdigit(c) != 0; }, '0');
    const bool valid = shape == "00000000-0000-0000-0000-000000000000";
    EXPECT_EQ(canonical({.form = Form::uuid}, spelt), valid ? std::optional(case_folded(spelt)) : std::nullopt);
    return valid;
  });
}

TEST(Fuzz, Json) {
  const Corpus corpus{
      .seeds = {R"({"aa":"\u00e9\n\u001f\/","b":[1.50,null,-0,1E2,true],"b":{"":[]}})", R"(["\ud83d\ude00", -1e-7])"},
      .words = {"{", "}", "[", "]", ",", ":", "\"", "\\", "\\u", "0", ".", "e", "\"a\":", "null", "\xc3\xa9", "\t"},
      .cost = 2};
  fuzz(corpus, [](const std::string& spelt) {
    const auto parsed = [](const std::string& text) { return nlohmann::json::parse(text, nullptr, false); };
    if (has_digits_in_a_row(spelt, 6)) return false;
    const auto text = canonical({.form = Form::json}, spelt);
    // The reference ends at a NUL, and refuses a number that overflows a double.
    if (spelt.find('\0') != std::string::npos) return text.has_value();
    const auto expected = parsed(spelt);
    if (expected.is_discarded()) {
      EXPECT_TRUE(!text || has_digits_in_a_row(spelt, 3));
    } else {
      EXPECT_EQ(parsed(text.value()), expected);
      EXPECT_EQ(canonical({.form = Form::json}, " " + spelt.substr(spelt.starts_with("\ufeff") ? 3 : 0) + "\n"), text);
    }
    return text.has_value();
  });
}

TEST(Fuzz, JsonRecords) {
  const Corpus corpus{
      .seeds = {R"({ "a\u00e9" : "}\"\\", "b":[1.50, {"c": "]\n"}] ,"d":null,"":-0})"},
      .words = {"{", "}", "[", "]", ",", ":", "\"", "\\", "\\u", "0", " ", "\"e\":", "null", "\xc3\xa9", "\t"},
      .cost = 2};
  fuzz(corpus, [](const std::string& spelt) {
    const auto expected = nlohmann::json::parse(spelt, nullptr, false);
    const bool sound = expected.is_object() && spelt.find('\0') == std::string::npos && !spelt.starts_with("\ufeff");
    auto found = nlohmann::json::object();
    try {
      for (JsonRecord record(spelt); record.next();) {
        const auto& value = found[std::string(record.name())] =
            nlohmann::json::parse(record.document(), nullptr, false);
        const std::string text(record.text());
        if (!sound) continue;
        EXPECT_EQ(record.is_null(), value.is_null());
        EXPECT_EQ(text, value.is_string() ? value.get<std::string>() : std::string(record.document()));
      }
    } catch (const std::exception&) {
      if (sound) throw;
    }
    EXPECT_TRUE(!sound || found == expected);
    return sound;
  });
}

TEST(Fuzz, Arrays) {
  const Corpus corpus{
      .seeds = {R"({{1.50, null},{"a\"b",c d},{}})", R"([[1.0,"NULL"],[null,{"a":""}]])", "[0:1]={1,2}"},
      .words = {"{", "}", "[", "]", ",", "\"", "\\", " ", "NULL", "\t"},
      .cost = 2};
  fuzz(corpus, [](const std::string& spelt) {
    const auto text = canonical({.array = true}, spelt);
    if (!text) return false;
    const auto same = [](const ArrayToken& a, const ArrayToken& b) { return a.type == b.type && a.text == b.text; };
    EXPECT_TRUE(std::ranges::equal(parse_array(*text, false).value(), parse_array(spelt, false).value(), same));
    return true;
  });
}

}  // namespace
}  // namespace driftd
