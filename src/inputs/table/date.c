#include "inputs/table/date.h"

#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

const char *const date_order_names[] = {"any", "day_first", "month_first", NULL};

/* A year of two digits needs slashes or a month's name, since 1.2.10 is more likely a version. */
static const char *const plain_formats[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",  "%d.%m.%Y", "%d %b %Y",
                                            "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y", NULL};
static const char *const day_first_formats[] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", NULL};
static const char *const month_first_formats[] = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", NULL};
static const char *const time_formats[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL};

enum { SECONDS_A_DAY = 24 * 60 * 60 };

/* What follows a date: nothing, or a time of day and perhaps its zone. NaN for anything else. */
static double seconds_after_midnight(const char *text, locale_t english) {
  if (!*text) return 0;
  if (*text != ' ' && *text != 'T') return NAN;
  for (const char *const *format = time_formats; *format; format++) {
    struct tm time = {0};
    const char *rest = strptime_l(text + 1, *format, &time, english);
    if (!rest) continue;
    if (*rest == '.' || *rest == ',') rest += 1 + strspn(rest + 1, "0123456789");
    if (*rest) rest = strptime_l(rest, "%z", &time, english);
    if (rest && !*rest) return (double)((time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec - time.tm_gmtoff);
  }
  return NAN;
}

static double read_as(const char *cell, const char *const *formats, locale_t english) {
  enum { FIRST_YEAR = 1000, YEAR_ZERO = 1900 };
  for (; *formats; formats++) {
    struct tm date = {0};
    const char *rest = strptime_l(cell, *formats, &date, english);
    if (!rest || date.tm_year + YEAR_ZERO < FIRST_YEAR) continue;
    const int day = date.tm_mday;
    const double seconds = (double)timegm(&date) + seconds_after_midnight(rest, english);
    const bool exists = date.tm_mday == day; /* timegm moves 30 February into March */
    if (exists && !isnan(seconds)) return seconds / SECONDS_A_DAY;
  }
  return NAN;
}

date_readings cell_date(const char *cell) {
  const locale_t english = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!english) return (date_readings){NAN, NAN};
  const double plain = read_as(cell, plain_formats, english);
  date_readings readings = {plain, plain};
  if (isnan(plain))
    readings = (date_readings){read_as(cell, day_first_formats, english), read_as(cell, month_first_formats, english)};
  freelocale(english);
  return readings;
}

double date_in_order(date_readings readings, date_order order) {
  if (order == ANY_ORDER) return readings.day_first == readings.month_first ? readings.day_first : NAN;
  return order == DAY_FIRST ? readings.day_first : readings.month_first;
}

bool date_evidence_add(date_evidence *evidence, const char *cell) {
  const date_readings readings = cell_date(cell);
  if (isnan(readings.day_first) && isnan(readings.month_first)) return false;
  evidence->needs_day_first += isnan(readings.month_first) != 0;
  evidence->needs_month_first += isnan(readings.day_first) != 0;
  evidence->depends_on_order += readings.day_first < readings.month_first || readings.day_first > readings.month_first;
  return true;
}

date_order date_evidence_order(date_evidence evidence, date_order assumed) {
  if (!evidence.needs_day_first == !evidence.needs_month_first) return assumed;
  return evidence.needs_day_first ? DAY_FIRST : MONTH_FIRST;
}
