/* A double cannot hold the microseconds since 1970 to three decimals, so digits are read as such.
 */
#include "source/json/trace_events.h"

enum { MAX_DIGITS = 36 }; /* which 128 bits hold */

struct decimal {
    __uint128_t digits;
    int count; /* of those, without leading zeros */
    int64_t exponent;
};

static const char *read_digits(const char *next, const char *end, bool is_fraction,
                               struct decimal *number)
{
    for (; next < end && *next >= '0' && *next <= '9'; next++) {
        bool fits = number->count < MAX_DIGITS;
        if (fits) {
            number->digits = number->digits * 10 + (unsigned)(*next - '0');
            number->count += number->digits != 0;
        }
        number->exponent += !fits - is_fraction;
    }
    return next;
}

static const char *read_exponent(const char *next, const char *end, struct decimal *number)
{
    bool is_negative = next < end && *next == '-';
    const char *first = next + (is_negative || (next < end && *next == '+'));
    struct decimal exponent = {0};
    next = read_digits(first, end, false, &exponent);
    number->exponent += (is_negative ? -1 : 1) * (int64_t)MIN(exponent.digits, INT32_MAX);
    return next == first ? NULL : next;
}

static int64_t round_decimal(struct decimal number)
{
    if (!number.digits || number.exponent < -MAX_DIGITS)
        return 0;
    for (; number.exponent > 0 && number.digits <= INT64_MAX; number.exponent--)
        number.digits *= 10;
    for (; number.exponent < 0; number.exponent++)
        number.digits = (number.digits + (number.exponent == -1 ? 5 : 0)) / 10;
    return number.digits <= INT64_MAX ? (int64_t)number.digits : NO_VALUE;
}

int64_t json_scaled(struct json_text text, int digits)
{
    if (!text.size)
        return NO_VALUE;
    bool is_negative = *text.bytes == '-';
    const char *first = text.bytes + is_negative, *end = text.bytes + text.size;
    struct decimal number = {.exponent = digits};
    const char *next = read_digits(first, end, false, &number);
    if (next == first)
        return NO_VALUE;
    if (next < end && *next == '.')
        next = read_digits(next + 1, end, true, &number);
    if (next < end && (*next == 'e' || *next == 'E'))
        next = read_exponent(next + 1, end, &number);
    int64_t value = next == end ? round_decimal(number) : NO_VALUE;
    return is_negative && value != NO_VALUE ? -value : value;
}
