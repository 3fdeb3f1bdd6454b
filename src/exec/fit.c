/*
 * fit.c: judge each part of a type that can be read. In doubt, a part is too narrow.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "convert/mapping.h"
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

static Fit
fit_of_leaf(const chc_type *remote, Oid type, int32 typmod)
{
    Oid imported;
    int32 imported_typmod;

    if (!imported_type(remote, &imported, &imported_typmod) || (type == imported && typmod == imported_typmod))
        return FIT_IMPORTED;
    return typmod < 0 && (type == imported || holds_all_of(type, imported)) ? FIT_OTHER : FIT_NARROW;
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
