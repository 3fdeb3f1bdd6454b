/*
 * values_defaults.c: find the INSERT in the statement's text whose VALUES have the shape of the plan's.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/formatting.h"
#include "utils/rel.h"

#include "exec/values_defaults.h"

typedef struct Search
{
    List *planned; /* rows */
    int *attnums;  /* for each of their columns, or 0 if it is not assigned as it is */
    List *found;   /* as in ValuesDefaults */
    bool is_ambiguous;
} Search;

/* A NULL from the text has a place there. */
bool
may_have_been_default(Node *value)
{
    while (IsA(value, CoerceToDomain))
        value = (Node *) ((CoerceToDomain *) value)->arg;
    return IsA(value, Const) && ((Const *) value)->constisnull && exprLocation(value) < 0;
}

/* NIL if those are not the rows that were planned. */
static List *
match_rows(const Search *search, List *written)
{
    List *rows = NIL;
    ListCell *planned_row, *written_row, *planned, *cell;

    if (list_length(written) != list_length(search->planned))
        return NIL;
    forboth(planned_row, search->planned, written_row, written)
    {
        Bitmapset *defaults = NULL;

        if (list_length(lfirst(planned_row)) != list_length(lfirst(written_row)))
            return NIL;
        forboth(planned, (List *) lfirst(planned_row), cell, (List *) lfirst(written_row))
        {
            int attnum = search->attnums[list_cell_number(lfirst(written_row), cell)];

            if (attnum != 0 && IsA(lfirst(cell), SetToDefault) && may_have_been_default(lfirst(planned)))
                defaults = bms_add_member(defaults, attnum);
        }
        rows = lappend(rows, defaults);
    }
    return rows;
}

static Node *
unwrapped(Node *node)
{
    Node *inner = IsA(node, PrepareStmt)         ? ((PrepareStmt *) node)->query
                  : IsA(node, ExplainStmt)       ? ((ExplainStmt *) node)->query
                  : IsA(node, CopyStmt)          ? ((CopyStmt *) node)->query
                  : IsA(node, CreateTableAsStmt) ? ((CreateTableAsStmt *) node)->query
                                                 : NULL;

    return inner != NULL ? unwrapped(inner) : node;
}

static void
search_statement(Node *node, Search *search)
{
    ListCell *a, *b;
    const SelectStmt *source = IsA(node, InsertStmt) ? (SelectStmt *) ((InsertStmt *) node)->selectStmt : NULL;
    List *rows = source != NULL ? match_rows(search, source->valuesLists) : NIL;

    forboth(a, rows, b, search->found)
        search->is_ambiguous |= !bms_equal(lfirst(a), lfirst(b));
    search->found = rows != NIL ? rows : search->found;

    const WithClause *with = IsA(node, InsertStmt)   ? ((InsertStmt *) node)->withClause
                             : IsA(node, SelectStmt) ? ((SelectStmt *) node)->withClause
                             : IsA(node, UpdateStmt) ? ((UpdateStmt *) node)->withClause
                             : IsA(node, DeleteStmt) ? ((DeleteStmt *) node)->withClause
                                                     : NULL;

    foreach(a, with != NULL ? with->ctes : NIL)
        search_statement(lfirst_node(CommonTableExpr, a)->ctequery, search);
}

/* Returns whether any cell is in question. */
static bool
prepare_search(Search *search, const ValuesScan *plan)
{
    bool has_candidates = false;
    ListCell *cell, *row;

    search->planned = plan->values_lists;
    search->attnums = palloc0(list_length(linitial(plan->values_lists)) * sizeof(int));
    foreach(cell, plan->scan.plan.targetlist)
    {
        const TargetEntry *entry = lfirst(cell);
        const Var *var = (Var *) entry->expr;

        if (entry->resjunk || !IsA(var, Var) || var->varattno <= 0)
            continue;
        search->attnums[var->varattno - 1] = entry->resno;
        foreach(row, plan->values_lists)
            has_candidates |= may_have_been_default(list_nth(lfirst(row), var->varattno - 1));
    }
    return has_candidates;
}

static char *
statement_text(const EState *estate)
{
    int start = Max(estate->es_plannedstmt->stmt_location, 0), len = estate->es_plannedstmt->stmt_len;
    size_t size = strlen(estate->es_sourceText);

    return pnstrdup(estate->es_sourceText + Min((size_t) start, size), len > 0 ? (size_t) len : size);
}

bool
may_say_default(const EState *estate)
{
    const char *text = statement_text(estate);

    return strstr(asc_tolower(text, strlen(text)), "default") != NULL;
}

ValuesDefaults
find_values_defaults(ModifyTableState *insert, Relation table)
{
    ValuesDefaults defaults = {.scan = (ValuesScanState *) outerPlanState(insert)};
    Search search = {};
    Bitmapset *columns = NULL;
    ListCell *cell;

    if (!IsA(defaults.scan, ValuesScanState) || !prepare_search(&search, (ValuesScan *) defaults.scan->ss.ps.plan))
        return defaults;
    if (!may_say_default(insert->ps.state))
        return defaults;
    foreach(cell, raw_parser(statement_text(insert->ps.state), RAW_PARSE_DEFAULT))
        search_statement(unwrapped(lfirst_node(RawStmt, cell)->stmt), &search);
    if (search.is_ambiguous)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot tell DEFAULT from NULL in the rows for foreign table \"%s\"",
                       RelationGetRelationName(table)),
                errdetail("The statement has another INSERT with as many rows and columns."),
                errhint("Make each INSERT a statement of its own."));
    foreach(cell, search.found)
        columns = bms_add_members(columns, lfirst(cell));
    for (int attnum = -1; (attnum = bms_next_member(columns, attnum)) >= 0;)
        defaults.columns = lappend_int(defaults.columns, attnum);
    defaults.rows = columns != NULL ? search.found : NIL;
    return defaults;
}
