/*
 * table_paths.c: the size and path of one foreign table, with the conditions that can be sent.
 */
#include "postgres.h"

#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "deparse/source.h"
#include "plan/access.h"
#include "plan/callbacks.h"
#include "plan/loop_paths.h"
#include "plan/remote_rel.h"
#include "plan/sizes.h"
#include "remote/options.h"
#include "rewrite/build.h"

/* Of one partitioned table. Each takes a connection, and the server limits its queries. */
#define MAX_CONCURRENT_PARTITIONS 16

static RestrictInfo *
argument_condition(const RelOptInfo *rel, Oid relid, AttrNumber attnum)
{
    const char *name = get_attname(relid, attnum, false);
    ListCell *cell;

    if (table_options(relid).query != NULL)
        ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
                errmsg("column \"%s\" of foreign table \"%s\" cannot be a parameter", name, get_rel_name(relid)),
                errdetail("The table has the option \"query\", and only a parameterized view has parameters."));
    foreach(cell, rel->baserestrictinfo)
        if (argument_in((Node *) lfirst_node(RestrictInfo, cell)->clause, rel->relid, attnum) != NULL)
            return lfirst(cell);
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_PARAMETER),
            errmsg("no value for parameter \"%s\" of foreign table \"%s\"", name, get_rel_name(relid)),
            errhint("Add a condition such as WHERE %s = 1. To take the value from another table, put the condition "
                    "in a LATERAL subquery with OFFSET 0.",
                    quote_identifier(name)));
}

/* The operands of UNION ALL keep their order, and a table that is changed has no scan to wait for. */
static bool
may_run_concurrently(PlannerInfo *root, const RelOptInfo *rel)
{
    int earlier = 0;

    if (!is_partition(root, rel) || may_recheck(root))
        return false;
    for (int index = (int) rel->relid - 1; index > 0 && earlier < MAX_CONCURRENT_PARTITIONS; index--)
    {
        const RelOptInfo *other = root->simple_rel_array[index];

        earlier +=
            other != NULL && OidIsValid(other->serverid) && bms_equal(other->top_parent_relids, rel->top_parent_relids);
    }
    return earlier < MAX_CONCURRENT_PARTITIONS &&
           planner_rt_fetch(bms_singleton_member(rel->top_parent_relids), root)->rtekind == RTE_RELATION;
}

static void
estimate_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
    RemoteRel *remote = new_remote_rel(root, rel);
    List *arguments = NIL;
    ListCell *cell;

    foreach(cell, parameter_columns(relid))
        arguments = lappend(arguments, argument_condition(rel, relid, lfirst_int(cell))->clause);
    remote->table = rel;
    remote->has_arguments = arguments != NIL;
    remote->is_forbidden = !may_read(root->parse, named_table(root, rel), remote_account(remote));
    remote->is_concurrent = may_run_concurrently(root, rel);
    set_table_size(root, rel);
    add_conditions(&remote->query->jointree->quals, arguments);
    send_restrictions(root, rel);
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
    add_path(rel, remote_path(root, rel, NULL, rel->rows, NIL));
    add_loop_paths(root, rel);
}

static bool
is_concurrent(ForeignPath *path)
{
    return remote_rel_of(path->path.parent)->is_concurrent;
}

bool
is_own_routine(const FdwRoutine *routine)
{
    return routine->GetForeignRelSize == estimate_size;
}

void
add_table_callbacks(FdwRoutine *routine)
{
    routine->GetForeignRelSize = estimate_size;
    routine->GetForeignPaths = add_paths;
    routine->IsForeignPathAsyncCapable = is_concurrent;
}
