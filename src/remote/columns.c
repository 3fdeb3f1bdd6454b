/*
 * columns.c: parse the types of remote columns, and find the Nested ones among them.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "convert/allocator.h"
#include "convert/names.h"
#include "convert/printable.h"
#include "remote/columns.h"
#include "remote/quote.h"

#define MAX_TYPE_SHOWN 200

RemoteColumn *
copy_column(const RemoteColumn *column)
{
    RemoteColumn *copy = palloc(sizeof(*copy));
    chc_bytes type_name = column->type_name;

    *copy = *column;
    copy->name.text = pstrdup(column->name.text);
    copy->type_name.data = type_name.len > 0 ? memcpy(palloc(type_name.len), type_name.data, type_name.len) : NULL;
    copy->state_function = column->state_function != NULL ? pstrdup(column->state_function) : NULL;
    copy->expression = column->expression != NULL ? pstrdup(column->expression) : NULL;
    copy->comment = "";
    copy->members = copy_columns(column->members);
    return copy;
}

List *
copy_columns(List *columns)
{
    List *copies = NIL;
    ListCell *cell;

    foreach(cell, columns)
        copies = lappend(copies, copy_column(lfirst(cell)));
    return copies;
}

List *
column_names(List *columns)
{
    List *names = NIL;
    ListCell *cell;

    foreach(cell, columns)
        names = lappend(names, ((RemoteColumn *) lfirst(cell))->name.text);
    return names;
}

List *
stored_columns(const RemoteColumn *column)
{
    return column->members != NIL ? column->members : list_make1((RemoteColumn *) column);
}

static chc_bytes
nested_type_name(const RemoteColumn *nested)
{
    StringInfoData name;
    ListCell *cell;

    initStringInfo(&name);
    foreach(cell, nested->members)
    {
        const RemoteColumn *member = lfirst(cell);
        chc_bytes element = column_type(member)->children->name;

        appendStringInfoString(&name, name.len == 0 ? "Nested(" : ", ");
        append_identifier(&name, to_remote_encoding(member->name.text + strlen(nested->name.text) + 1));
        appendStringInfo(&name, " %.*s", (int) element.len, element.data);
    }
    appendStringInfoChar(&name, ')');
    return (chc_bytes){name.data, name.len};
}

chc_type *
column_type(const RemoteColumn *column)
{
    chc_bytes name = column->members != NIL ? nested_type_name(column) : column->type_name;
    chc_type *type = palloc(sizeof(*type));
    chc_error err;

    if (chc_parse_type(name, context_arena(), type, &err) != CHC_OK)
    {
        char *shown = printable(name, MAX_TYPE_SHOWN);

        *type = (chc_type){.kind = CHC_UNKNOWN, .name = chc_bytes_of(shown)};
    }
    return type;
}

/* LowCardinality, Nullable and a time zone change nothing that is computed from a value. */
static bool
computes_alike(const chc_type *a, const chc_type *b)
{
    if (a->field.len != b->field.len || (a->field.len > 0 && chc_compare_bytes(a->field, b->field) != 0))
        return false;
    a = chc_type_unwrap(a);
    b = chc_type_unwrap(b);

    bool is_alike = a->kind == b->kind && a->width == b->width && a->scale == b->scale &&
                    a->nchildren == b->nchildren && (a->kind != CHC_ENUM || chc_compare_bytes(a->name, b->name) == 0);

    for (size_t i = 0; is_alike && i < a->nchildren; i++)
        is_alike = computes_alike(&a->children[i], &b->children[i]);
    return is_alike;
}

void
compare_with_shard(List *columns, List *of_shard)
{
    List *names = column_names(of_shard);
    ListCell *cell, *member;

    foreach(cell, columns)
    {
        RemoteColumn *column = lfirst(cell);
        int index = find_name(column->name.text, names);

        column->differs_on_shard =
            index >= 0 && !computes_alike(column_type(column), column_type(list_nth(of_shard, index)));
        foreach(member, column->members)
            ((RemoteColumn *) lfirst(member))->differs_on_shard = column->differs_on_shard;
    }
}

static size_t
prefix_length(const RemoteColumn *column)
{
    return strcspn(column->name.text, ".");
}

static int
compare_prefixes(const RemoteColumn *a, const RemoteColumn *b)
{
    return chc_compare_bytes((chc_bytes){a->name.text, prefix_length(a)}, (chc_bytes){b->name.text, prefix_length(b)});
}

/* Takes pointers to cells of a list, and keeps their order where it can. */
static int
compare_cells(const void *left, const void *right)
{
    const ListCell *a = *(ListCell *const *) left;
    const ListCell *b = *(ListCell *const *) right;
    int order = compare_prefixes(lfirst(a), lfirst(b));

    return order != 0 ? order : (a > b) - (a < b);
}

static bool
could_be_member(const RemoteColumn *column)
{
    static const chc_bytes array = CHC_BYTES("Array(");
    size_t length = prefix_length(column);

    return length > 0 && length + 1 < strlen(column->name.text) && column->type_name.len > array.len &&
           memcmp(column->type_name.data, array.data, array.len) == 0;
}

/* The comment on a Nested goes to each of its members. */
static char *
joined_comments(List *members)
{
    char *joined = "";
    ListCell *cell;

    foreach(cell, members)
    {
        const char *comment = ((RemoteColumn *) lfirst(cell))->comment;

        if (strstr(joined, comment) == NULL)
            joined = psprintf("%s%s%s", joined, *joined != '\0' ? "\n" : "", comment);
    }
    return joined;
}

/*
 * For the columns with one prefix. A view of a join has such names too, but then they are seldom all Arrays. A member
 * that cannot be read, or an ALIAS, which can have any length, stays on its own so as not to spoil the rest. The Nested
 * takes the place of its first member.
 */
static void
group_family(ListCell **family, size_t count)
{
    RemoteColumn *nested = NULL;
    bool is_nested = true;

    for (size_t i = 0; i < count; i++)
    {
        ((RemoteColumn *) lfirst(family[i]))->is_shadowed = count > 1;
        is_nested &= could_be_member(lfirst(family[i]));
    }
    for (size_t i = 0; is_nested && i < count; i++)
    {
        RemoteColumn *member = lfirst(family[i]);

        if (member->origin == ORIGIN_ALIAS || !member->name.is_exact || !chc_type_is_readable(column_type(member)))
            continue;
        lfirst(family[i]) = NULL;
        if (nested == NULL)
        {
            lfirst(family[i]) = nested = palloc0(sizeof(*nested));
            nested->name = (RemoteName){pnstrdup(member->name.text, prefix_length(member)), true};
        }
        nested->members = lappend(nested->members, member);
    }
    if (nested != NULL)
        nested->comment = joined_comments(nested->members);
}

List *
group_flattened_columns(List *columns)
{
    size_t count = list_length(columns);
    ListCell **cells = palloc(count * sizeof(ListCell *));
    List *grouped = NIL;
    ListCell *cell;

    foreach(cell, columns)
        cells[foreach_current_index(cell)] = cell;
    qsort(cells, count, sizeof(ListCell *), compare_cells);
    for (size_t first = 0, end = 1; first < count; first = end++)
    {
        CHECK_FOR_INTERRUPTS();
        while (end < count && compare_prefixes(lfirst(cells[first]), lfirst(cells[end])) == 0)
            end++;
        group_family(cells + first, end - first);
    }
    foreach(cell, columns)
        if (lfirst(cell) != NULL)
            grouped = lappend(grouped, lfirst(cell));
    return grouped;
}
