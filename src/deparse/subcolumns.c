/*
 * subcolumns.c: choose and name the subcolumns that stand for a column.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "convert/names.h"
#include "convert/shape.h"
#include "deparse/subcolumns.h"
#include "native/parts.h"
#include "remote/quote.h"

/* To plan each subcolumn, ClickHouse takes time in proportion to the width of its column. */
#define MAX_PARTS 32

bool
type_has_fields(Oid type)
{
    for (Oid element; OidIsValid(element = array_element_type(type));)
        type = element;
    return get_typtype(getBaseType(type)) == TYPTYPE_COMPOSITE;
}

/* The tree is ours, though the schema sees it as constant. */
static void
mark(const chc_type *type, chc_fetch fetch)
{
    unconstify(chc_type *, type)->fetch = fetch;
}

static void
mark_all_whole(const chc_type *type)
{
    mark(type, CHC_FETCH_WHOLE);
    for (size_t i = 0; i < type->nchildren; i++)
        mark_all_whole(&type->children[i]);
}

/* ClickHouse joins the names of subcolumns with dots, and has some of its own. */
static bool
has_ambiguous_names(const chc_type *tuple)
{
    for (size_t i = 0; chc_type_has_names(tuple) && i < tuple->nchildren; i++)
    {
        const char *name = local_spelling(tuple->children[i].field);

        if (name != NULL && (strchr(name, '.') != NULL || strcmp(name, "null") == 0 ||
                             (strncmp(name, "size", 4) == 0 && isdigit((unsigned char) name[4]))))
            return true;
    }
    return false;
}

/* Returns false if the field is not used. */
static bool
use_of_field(ColumnUse use, int attribute, ColumnUse *inner)
{
    ListCell *cell;

    *inner = NIL;
    foreach(cell, use)
    {
        List *path = lfirst(cell);

        if (linitial_int(path) != attribute + 1)
            continue;
        if (list_length(path) == 1)
        {
            *inner = NIL;
            return true;
        }
        *inner = lappend(*inner, list_copy_tail(path, 1));
    }
    return use == NIL || *inner != NIL;
}

static size_t
cost_of(const chc_type *type)
{
    size_t width = chc_type_unwrap(type)->width;

    return type->kind == CHC_LOW_CARDINALITY ? 2 : width > 0 ? width : SIZE_MAX - chc_type_is_scalar(type);
}

static bool choose(const Binding *binding, const chc_node *node, ColumnUse use, bool in_nullable);

static bool
choose_fields(const Binding *binding, const chc_node *group, ColumnUse use, bool in_nullable)
{
    const chc_node *cheapest = NULL;
    bool has_parts = in_nullable;
    bool has_any = false;

    for (const chc_node *child = group->children; child < group->children + group->nchildren; child++)
    {
        const Shape *shape = &binding->shapes[child->index];
        ColumnUse inner;

        if (shape->kind != SHAPE_UNUSED && (cheapest == NULL || cost_of(child->type) < cost_of(cheapest->type)))
            cheapest = child;
        if (shape->kind == SHAPE_UNUSED || !use_of_field(use, shape->attribute, &inner))
            mark(child->type, CHC_FETCH_NOTHING);
        else if (!choose(binding, child, inner, in_nullable))
            return false;
        has_any |= child->type->fetch != CHC_FETCH_NOTHING;
        has_parts |= child->type->fetch != CHC_FETCH_WHOLE;
    }
    if (!has_any) /* any one leaf has the shape */
    {
        mark(cheapest->type, CHC_FETCH_WHOLE); // NOLINT(clang-analyzer-core.NullDereference): a composite has a field
        if (!choose(binding, cheapest, list_make1(list_make1_int(USES_SHAPE)), in_nullable))
            return false;
        has_parts = in_nullable || group->nchildren > 1 || cheapest->type->fetch != CHC_FETCH_WHOLE;
    }
    mark(group->type, has_parts ? CHC_FETCH_PARTS : CHC_FETCH_WHOLE);
    return true;
}

/*
 * Marks the node's type, which starts out whole.
 *
 * Inside a Nullable Tuple, a bare scalar's subcolumn comes as a Nullable of its own. That tells a query of the scalars
 * all that it can see. Any other subcolumn hides the NULL, and for those this returns false. In ClickHouse 26.5, that
 * includes one that is LowCardinality or is Nullable already.
 */
static bool
choose(const Binding *binding, const chc_node *node, ColumnUse use, bool in_nullable)
{
    const Shape *shape = &binding->shapes[node->index];

    if (shape->has_constraints)
    {
        if (in_nullable)
            return false;
        use = NIL;
    }
    switch (shape->kind)
    {
        case SHAPE_LEAF:
            return !in_nullable || node->type->kind < CHC_NULLABLE;
        case SHAPE_COMPOSITE:
            if (has_ambiguous_names(node->type) || (in_nullable && use == NIL))
                return !in_nullable;
            return choose_fields(binding, node, use, in_nullable);
        case SHAPE_OPTIONAL:
            if (!in_nullable && choose(binding, node->children, use, true))
            {
                mark(node->type, CHC_FETCH_PARTS);
                return true;
            }
            mark_all_whole(node->type);
            return !in_nullable;
        case SHAPE_ARRAY:
        case SHAPE_DIMENSION:
            if (!in_nullable && choose(binding, node->children, use, false))
                mark(node->type, node->children->type->fetch);
            return !in_nullable;
        default:
            return !in_nullable;
    }
}

/* Their scalars bring their own. */
static void
drop_split_nullables(chc_type *type)
{
    if (type->fetch == CHC_FETCH_PARTS && type->kind == CHC_NULLABLE)
    {
        chc_bytes field = type->field;

        *type = *type->children;
        type->field = field;
    }
    for (size_t i = 0; type->fetch == CHC_FETCH_PARTS && i < type->nchildren; i++)
        drop_split_nullables(&type->children[i]);
}

static void
limit_parts(chc_type *column)
{
    if (chc_count_parts(column) > MAX_PARTS)
        mark_all_whole(column);
}

chc_type *
choose_subcolumns(const RemoteColumn *column, const Var *declared, ColumnUse use, bool keeps_first)
{
    bool can_choose = declared != NULL && type_has_fields(declared->vartype);

    if (!can_choose && column->members == NIL)
        return NULL;

    chc_type *layout = column_type(column);
    const Binding *binding = can_choose ? bind_shapes(layout, declared->vartype, declared->vartypmod) : NULL;

    if (binding != NULL && binding->mismatch == NULL)
        (void) choose(binding, binding->schema.root, use, false);
    if (column->members != NIL && layout->kind == CHC_ARRAY)
    {
        chc_type *members = layout->children->children;

        layout->fetch = layout->children->fetch = CHC_FETCH_PARTS;
        if (keeps_first && members[0].fetch == CHC_FETCH_NOTHING)
            members[0].fetch = CHC_FETCH_WHOLE;
        for (size_t i = 0; i < layout->children->nchildren; i++)
            limit_parts(&members[i]);
    }
    else
        limit_parts(layout);
    drop_split_nullables(layout);
    return layout->fetch == CHC_FETCH_PARTS ? layout : NULL;
}

static char *
quoted(const char *before, const char *name)
{
    StringInfoData text;

    initStringInfo(&text);
    appendStringInfo(&text, "%s%s", before, *before != '\0' ? "." : "");
    append_identifier(&text, name);
    return text.data;
}

char *
field_subcolumn(const char *name, const chc_type *tuple, size_t index)
{
    const char *field =
        chc_type_has_names(tuple) ? local_spelling(tuple->children[index].field) : psprintf("%zu", index + 1);

    return field != NULL && !has_ambiguous_names(tuple) ? quoted(name, field) : NULL;
}

static void
add_names(List **names, const char *name, const chc_type *type, bool is_pair)
{
    if (type->fetch == CHC_FETCH_WHOLE)
        *names = lappend(*names, pstrdup(name));
    for (size_t i = 0; type->fetch == CHC_FETCH_PARTS && i < type->nchildren; i++)
    {
        const chc_type *child = &type->children[i];

        if (child->fetch == CHC_FETCH_NOTHING)
            continue;
        if (chc_type_is_list(type))
            add_names(names, name, child, type->kind == CHC_MAP);
        else if (is_pair)
            add_names(names, quoted(name, i == 0 ? "keys" : "values"), child, false);
        else
            add_names(names, field_subcolumn(name, type, i), child, false);
    }
}

List *
subcolumn_names(const RemoteColumn *column, const chc_type *layout)
{
    List *names = NIL;
    ListCell *cell;

    if (column->members == NIL)
        add_names(&names, quoted("", column->name.text), layout, false);
    foreach(cell, column->members)
        add_names(&names, quoted("", ((RemoteColumn *) lfirst(cell))->name.text),
                  &layout->children->children[foreach_current_index(cell)], false);
    return names;
}
