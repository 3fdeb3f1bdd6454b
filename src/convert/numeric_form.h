/*
 * numeric_form.h: how a numeric is stored.
 *
 * That form is private to PostgreSQL's numeric.c, but pg_upgrade keeps it from changing: after the varlena header come
 * one or two header words, then digits in base 10000, most significant first, with no zero digit at either end. The
 * weight is the power of 10000 of the first digit.
 */
#ifndef CHC_CONVERT_NUMERIC_FORM_H
#define CHC_CONVERT_NUMERIC_FORM_H

#define BASE 10000
#define BASE_DIGITS 4

#define SHORT_FORM 0x8000
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE_SHIFT 7
#define SHORT_WEIGHT_MASK 0x7f
#define SHORT_MAX 63 /* of the scale and the weight */
#define LONG_NEGATIVE 0x4000
#define LONG_SCALE_MASK 0x3fff
#define SPECIAL_FORM 0xc000 /* NaN and the infinities */

#endif
