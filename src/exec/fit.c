/*
 * fit.c: judge each part of a type that can be read. In doubt, a part is too narrow.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "convert/mapping.h"
#include "convert/names.h"
#include "convert/number.h"
#include "convert/shape.h"
#include "exec/fit.h"

static bool
holds_all_of(Oid type, Oid imported)
{
    if (type == TEXTOID || type == VARCHAROID || type == BYTEAOID || type == TIMESTAMPOID)
        return true;
    if (imported == JSONBOID)
        return type == JSONOID;
    if (type == FLOAT4OID || type == FLOAT8OID)
        return imported == INT2OID || (type == FLOAT8OID && (imported == INT4OID || imported == FLOAT4OID));
    return TypeCategory(type) == TYPCATEGORY_NUMERIC &&
           (imported == BOOLOID || (imported != FLOAT4OID && imported != FLOAT8OID &&
                                    can_coerce_type(1, &imported, &type, COERCION_IMPLICIT)));
}

static bool
has_labels_of(Oid type, const chc_type *remote)
{
    for (size_t i = 0; i < remote->nlabels; i++)
    {
        const char *label = local_spelling(remote->labels[i].text);

        if (label == NULL || strlen(label) >= NAMEDATALEN ||
            !SearchSysCacheExists2(ENUMTYPOIDNAME, ObjectIdGetDatum(type), CStringGetDatum(label)))
            return false;
    }
    return remote->kind == CHC_ENUM;
}

static bool
has_digits_for(const chc_type *remote, Oid type, int32 typmod)
{
    if (type == TIMESTAMPTZOID || type == TIMESTAMPOID)
        return typmod >= Min(remote->scale, MAX_TIMESTAMP_PRECISION);
    return type == NUMERICOID && declared_scale(typmod) >= remote->scale &&
           declared_precision(typmod) - declared_scale(typmod) >= remote->precision - remote->scale;
}

static Fit
fit_of_leaf(const chc_type *remote, Oid type, int32 typmod)
{
    Oid imported;
    int32 imported_typmod;

    if (!imported_type(remote, &imported, &imported_typmod) || (type == imported && typmod == imported_typmod))
        return FIT_IMPORTED;
    remote = chc_type_unwrap(remote);
    if (type_is_enum(type))
        return has_labels_of(type, remote) ? FIT_OTHER : FIT_NARROW;
    if (type != imported && !holds_all_of(type, imported))
        return FIT_NARROW;
    return typmod < 0 || has_digits_for(remote, type, typmod) ? FIT_OTHER : FIT_NARROW;
}

static Fit
fit_of_node(const Binding *binding, const chc_node *node)
{
    const Shape *shape = &binding->shapes[node->index];
    int32 typmod = shape->typmod;

    if (shape->kind == SHAPE_UNUSED)
        return FIT_PARTIAL;
    if (shape->kind == SHAPE_DIMENSION || shape->has_constraints) /* an array of arrays may be ragged */
        return FIT_NARROW;

    Oid type = getBaseTypeAndTypmod(shape->type, &typmod), imported;
    Fit fit = FIT_IMPORTED;

    if (shape->kind == SHAPE_LEAF)
        return fit_of_leaf(node->type, type, typmod);
    if (type == JSONBOID || type == POINTOID)
        return imported_type(node->type, &imported, &typmod) && imported == type ? FIT_IMPORTED : FIT_OTHER;
    for (const chc_node *child = node->children; child < node->children + node->nchildren; child++)
    {
        Fit of_child = fit_of_node(binding, child);

        fit = Max(fit, of_child);
    }
    return fit;
}

Fit
fit_of(const chc_type *remote, Oid type, int32 typmod)
{
    if (make_decoder(remote, type, typmod) == NULL)
        return FIT_NONE;

    const Binding *binding = bind_shapes(remote, type, typmod);

    return fit_of_node(binding, binding->schema.root);
}
