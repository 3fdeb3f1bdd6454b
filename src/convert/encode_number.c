/*
 * encode_number.c: any of PostgreSQL's number types, and boolean, as any of ClickHouse's.
 */
#include "postgres.h"

#include <math.h>

#include "utils/fmgrprotos.h"

#include "convert/encoder.h"
#include "convert/number.h"
#include "convert/numeric_form.h"
#include "convert/varlena.h"

typedef Exact (*FloatReading)(const chc_type *type, double value);

typedef struct NumberEncoder
{
    Encoder base;
    int scale;
    Exact lowest, highest; /* of the stored integer */
    int64 min, max;        /* the same, as far as bigint goes */
    FloatReading reading;  /* what a stored float is read back as */
} NumberEncoder;

typedef enum Parsed
{
    PARSED_FINITE,
    PARSED_SPECIAL,
    PARSED_TOO_LARGE,
    PARSED_TOO_LONG,
} Parsed;

/* The number has no trailing zeros. *shown is its display scale. */
static pg_attribute_always_inline Parsed
parse_numeric(Datum value, Exact *number, int *shown)
{
    const struct varlena *stored = PG_DETOAST_DATUM_PACKED(value);
    const uint8 *at = (const uint8 *) VARDATA_ANY(stored), *end = at + VARSIZE_ANY_EXHDR(stored);
    uint16 header = chc_load16(at);
    bool is_short = (header & SHORT_FORM) != 0;

    if ((header & SPECIAL_FORM) == SPECIAL_FORM)
        return PARSED_SPECIAL;

    int weight = is_short ? ((header & SHORT_WEIGHT_MASK) ^ (SHORT_MAX + 1)) - (SHORT_MAX + 1)
                          : (int16) chc_load16(at + sizeof(uint16));

    *shown = is_short ? header >> SHORT_SCALE_SHIFT & SHORT_MAX : header & LONG_SCALE_MASK;
    *number = (Exact){.negative = (header & (is_short ? SHORT_NEGATIVE : LONG_NEGATIVE)) != 0};
    at += is_short ? sizeof(uint16) : 2 * sizeof(uint16);
    number->scale = at < end ? -BASE_DIGITS * (weight + 1) : 0;
    for (; at < end; at += sizeof(uint16))
    {
        uint32 digit = chc_load16(at), factor = BASE;

        for (number->scale += BASE_DIGITS; at + sizeof(uint16) == end && digit % 10 == 0 && factor > 10;
             number->scale--)
        {
            digit /= 10;
            factor /= 10;
        }
        if (!exact_multiply_add(number, factor, digit))
            return BASE_DIGITS * weight >= CHC_MAX_DECIMAL_DIGITS ? PARSED_TOO_LARGE : PARSED_TOO_LONG;
    }
    return PARSED_FINITE;
}

static inline bool
exceeds(const Exact *a, const Exact *b)
{
    for (int i = EXACT_LIMBS - 1; i >= 0; i--)
        if (a->limbs[i] != b->limbs[i])
            return a->limbs[i] > b->limbs[i];
    return false;
}

static Unfit *
too_precise(const Encoder *self, Datum value)
{
    const chc_type *remote = self->remote;
    const char *hint = remote->kind == CHC_DECIMAL
                           ? psprintf("Round it, or declare it as numeric(%d,%d).", remote->precision, remote->scale)
                       : remote->kind == CHC_FLOAT32 ? "Cast it to real, or declare it so."
                       : remote->kind == CHC_FLOAT64 ? "Cast it to double precision, or declare it so."
                                                     : NULL;

    return unfit_hinted(unfit_value(self, UNFIT_PRECISION, value), hint);
}

static pg_attribute_always_inline Unfit *
store_exact(NumberEncoder *encoder, Exact *number, Datum value)
{
    Encoder *self = &encoder->base;

    if (unlikely(number->scale > encoder->scale))
        exact_trim(number, encoder->scale);
    if (unlikely(number->scale > encoder->scale))
        return too_precise(self, value);
    if ((number->scale < encoder->scale && !exact_scale_up(number, encoder->scale)) ||
        exceeds(number, number->negative ? &encoder->lowest : &encoder->highest))
        return unfit_value(self, UNFIT_RANGE, value);
    if (number->negative)
        exact_complement(number);
    if (self->remote->width <= sizeof(uint64))
        chc_put_integer(&self->data, number->limbs[0], self->remote->width);
    else
        chc_put(&self->data, number->limbs, self->remote->width);
    return NULL;
}

/* A BFloat16 is the high half of a Float32. */
static Unfit *
store_float(Encoder *self, double number, Datum value)
{
    size_t width = self->remote->width;
    float narrow = (float) number;
    uint32 bits = (uint32) Float4GetDatum(narrow);

    if (width < sizeof(double) && isinf(narrow) && !isinf(number))
        return unfit_value(self, UNFIT_RANGE, value);
    if (width < sizeof(double) && !isnan(number) && (narrow != number || (width < sizeof(float) && (uint16) bits != 0)))
        return too_precise(self, value);
    chc_put_integer(&self->data, width == sizeof(double) ? Float8GetDatum(number) : bits >> (32 - 8 * width), width);
    return NULL;
}

/* Finds the float that is read back as the number, if there is one. */
static bool
to_float(Exact number, const chc_type *remote, FloatReading reading, double *result)
{
    *result = 0;
    exact_trim(&number, PG_INT16_MIN);
    if (!exact_is_one_limb(&number))
        return false;
    *result = nearest_float(number.limbs[0], number.limbs[0] != 0 ? number.scale : 0, remote->kind != CHC_FLOAT64);
    if (isinf(*result) || *result == 0)
        return number.limbs[0] == 0;

    Exact back = reading(remote, *result);

    exact_trim(&back, PG_INT16_MIN);
    *result = number.negative ? -*result : *result;
    return back.limbs[0] == number.limbs[0] && back.scale == number.scale;
}

static pg_attribute_always_inline Unfit *
store(NumberEncoder *encoder, Exact *number, Datum value)
{
    Encoder *self = &encoder->base;
    double nearest = 0;

    if (!is_float_type(self->remote))
        return store_exact(encoder, number, value);
    if ((number->limbs[0] == 0 && exact_is_one_limb(number)) ||
        to_float(*number, self->remote, encoder->reading, &nearest))
        return store_float(self, nearest, value);
    return isinf(nearest) ? unfit_value(self, UNFIT_RANGE, value) : too_precise(self, value);
}

static Unfit *
add_numeric(Encoder *self, Datum value)
{
    Exact number;
    int shown;
    Parsed parsed = parse_numeric(value, &number, &shown);

    if (likely(parsed == PARSED_FINITE))
        return store((NumberEncoder *) self, &number, value);
    if (parsed == PARSED_SPECIAL && is_float_type(self->remote))
        return store_float(self, DatumGetFloat8(DirectFunctionCall1(numeric_float8, value)), value);
    return parsed == PARSED_TOO_LONG ? too_precise(self, value) : unfit_value(self, UNFIT_RANGE, value);
}

static Unfit *
add_float(Encoder *self, Datum value)
{
    bool is_real = self->type == FLOAT4OID;
    double number = is_real ? DatumGetFloat4(value) : DatumGetFloat8(value);
    double ignored;

    if (is_float_type(self->remote))
        return store_float(self, number, value);
    if (!isfinite(number))
        return unfit_value(self, UNFIT_RANGE, value);

    Exact exact = exact_from_float(&(chc_type){.kind = is_real ? CHC_FLOAT32 : CHC_FLOAT64}, number);

    if (exact_as_float(exact, is_real, &ignored) != ROW_VALUE)
        return too_precise(self, value);
    return store_exact((NumberEncoder *) self, &exact, value);
}

static inline int64
integer_of(const Encoder *self, Datum value)
{
    return self->type == INT4OID   ? DatumGetInt32(value)
           : self->type == INT8OID ? DatumGetInt64(value)
           : self->type == INT2OID ? DatumGetInt16(value)
                                   : DatumGetBool(value);
}

static Unfit *
add_integer(Encoder *self, Datum value)
{
    int64 integer = integer_of(self, value);

    return store((NumberEncoder *) self,
                 &(Exact){.limbs = {integer < 0 ? -(uint64) integer : (uint64) integer}, .negative = integer < 0},
                 value);
}

static Unfit *
add_narrow_integer(Encoder *self, Datum value)
{
    const NumberEncoder *encoder = (NumberEncoder *) self;
    int64 integer = integer_of(self, value);

    if (unlikely(integer < encoder->min || integer > encoder->max))
        return unfit_value(self, UNFIT_RANGE, value);
    chc_put_integer(&self->data, integer, self->remote->width);
    return NULL;
}

static Unfit *
add_verbatim(Encoder *self, Datum value)
{
    chc_put_integer(&self->data, value, self->remote->width);
    return NULL;
}

static void
set_limits(NumberEncoder *encoder, const chc_type *remote)
{
    size_t bits = remote->kind == CHC_BOOL ? 1 : 8 * remote->width - remote->is_signed;

    for (size_t i = 0; remote->kind != CHC_DECIMAL && 64 * i < bits; i++)
        encoder->highest.limbs[i] = PG_UINT64_MAX >> (64 - Min(bits - 64 * i, 64));
    for (int i = 0; remote->kind == CHC_DECIMAL && i < remote->precision; i++)
        (void) exact_multiply_add(&encoder->highest, 10, 9);
    if (remote->is_signed)
    {
        encoder->lowest = encoder->highest;
        (void) exact_multiply_add(&encoder->lowest, 1, remote->kind != CHC_DECIMAL);
    }
    encoder->max = (int64) Min(encoder->highest.limbs[0], PG_INT64_MAX);
    encoder->min = (int64) -encoder->lowest.limbs[0];
}

static bool
is_stored_alike(const chc_type *remote, Oid type)
{
    return type == (remote->kind == CHC_INT16     ? INT2OID
                    : remote->kind == CHC_INT32   ? INT4OID
                    : remote->kind == CHC_INT64   ? INT8OID
                    : remote->kind == CHC_FLOAT32 ? FLOAT4OID
                    : remote->kind == CHC_FLOAT64 ? FLOAT8OID
                                                  : InvalidOid);
}

static AddFn
choose(const chc_type *remote, Oid type)
{
    if (is_stored_alike(remote, type))
        return add_verbatim;
    if (type == NUMERICOID)
        return add_numeric;
    if (type == FLOAT4OID || type == FLOAT8OID)
        return add_float;
    return is_float_type(remote) || remote->scale > 0 || remote->width > sizeof(int64) ? add_integer
                                                                                       : add_narrow_integer;
}

Encoder *
number_encoder(Workspace *workspace, const chc_type *remote, Oid type, int32 typmod)
{
    NumberEncoder *encoder = encoder_new(sizeof(*encoder), choose(remote, type), workspace, remote, type);

    encoder->base.is_verbatim = is_stored_alike(remote, type);
    encoder->scale = remote->kind == CHC_DECIMAL ? remote->scale : 0;
    encoder->reading = exact_from_float;
    set_limits(encoder, remote);
    return &encoder->base;
}

Encoder *
json_number_encoder(Workspace *workspace, const chc_type *remote)
{
    Encoder *encoder = number_encoder(workspace, remote, NUMERICOID, -1);

    ((NumberEncoder *) encoder)->reading = shortest_from_float;
    return encoder;
}

/* As when ClickHouse parses JSON, a number with a point is a float. */
const char *
json_number_type(Numeric number)
{
    Exact exact;
    int shown;
    double ignored;

    if (parse_numeric(NumericGetDatum(number), &exact, &shown) != PARSED_FINITE)
        return NULL;

    Exact whole = exact;
    bool has_limbs = exact_scale_up(&whole, 0);

    if (shown == 0 && has_limbs && exact_is_one_limb(&whole))
    {
        if (whole.limbs[0] <= (uint64) PG_INT64_MAX + whole.negative)
            return "Int64";
        if (!whole.negative)
            return "UInt64";
    }
    if ((exact.limbs[0] == 0 && exact_is_one_limb(&exact)) ||
        to_float(exact, &(chc_type){.kind = CHC_FLOAT64}, shortest_from_float, &ignored))
        return "Float64";
    if (!has_limbs || whole.scale > CHC_MAX_DECIMAL_DIGITS)
        return NULL;
    if (whole.scale == 0)
        return whole.negative ? "Int256" : "UInt256";
    return psprintf("Decimal(%d, %d)", CHC_MAX_DECIMAL_DIGITS, whole.scale);
}
