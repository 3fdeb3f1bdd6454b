/*
 * encode_json_scalar.c: JSON values as scalars, from the forms that decode_json_scalar.c gives them.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "convert/encoder.h"
#include "convert/mapping.h"
#include "convert/number.h"

static Unfit *
add_boolean(Encoder *self, Datum value)
{
    JsonbValue *part = (JsonbValue *) DatumGetPointer(value);

    if (part->type != jbvBool)
        return unfit_json(self->remote, part);
    return encoder_add(self->inner, BoolGetDatum(part->val.boolean));
}

static Unfit *
add_number(Encoder *self, Datum value)
{
    JsonbValue *part = (JsonbValue *) DatumGetPointer(value);

    if (likely(part->type == jbvNumeric))
        return encoder_add(self->inner, NumericGetDatum(part->val.numeric));
    if (part->type != jbvString || !is_float_type(self->remote))
        return unfit_json(self->remote, part);

    const char *text = pnstrdup(part->val.string.val, part->val.string.len);
    Datum special;

    if ((strcmp(text, "NaN") != 0 && strcmp(text + (*text == '-'), "Infinity") != 0) ||
        !try_input(numeric_in, text, &special))
        return unfit_json(self->remote, part);
    return encoder_add(self->inner, special);
}

static Unfit *
add_string(Encoder *self, Datum value)
{
    JsonbValue *part = (JsonbValue *) DatumGetPointer(value);

    if (part->type != jbvString)
        return unfit_json(self->remote, part);
    return encoder_add(self->inner,
                       PointerGetDatum(cstring_to_text_with_len(part->val.string.val, part->val.string.len)));
}

static Unfit *
add_empty_tuple(Encoder *self, Datum value)
{
    JsonbValue *part = (JsonbValue *) DatumGetPointer(value);

    if (part->type != jbvBinary || !JsonContainerIsArray(part->val.binary.data) ||
        JsonContainerSize(part->val.binary.data) > 0)
        return unfit_json(self->remote, part);
    self->add_default(self);
    return NULL;
}

static Encoder *
unwrapping(AddFn add, Encoder *inner)
{
    return encoder_before(sizeof(Encoder), add, inner, JSON_PART);
}

Encoder *
json_scalar_encoder(Workspace *workspace, const chc_type *remote)
{
    if (remote->kind == CHC_NOTHING)
        return nothing_encoder(workspace, remote, JSON_PART);
    if (remote->kind == CHC_TUPLE)
        return encoder_new(sizeof(Encoder), add_empty_tuple, workspace, remote, JSON_PART);
    if (remote->kind >= CHC_DATE && remote->kind <= CHC_TIME)
        return unwrapping(add_string, iso_time_encoder(workspace, remote));
    if (json_scalar_type(remote) == NUMERICOID)
        return unwrapping(add_number, json_number_encoder(workspace, remote));
    return unwrapping(remote->kind == CHC_BOOL ? add_boolean : add_string,
                      make_encoder(workspace, remote, json_scalar_type(remote), -1));
}
