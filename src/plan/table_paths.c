/*
 * table_paths.c: the size and path of one foreign table, with the conditions that can be sent.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/restrictinfo.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "deparse/source.h"
#include "plan/callbacks.h"
#include "plan/remote_rel.h"
#include "remote/options.h"

/* ClickHouse tables are seldom small, and a plan made for too few rows fails far worse than one made for too many. */
#define ASSUMED_ROWS 100000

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

/* A scan that is planned again requires nothing. */
static bool
may_select(const PlannerInfo *root, RangeTblEntry *entry, Oid userid)
{
#if PG_VERSION_NUM >= 160000
    AclMode required =
        entry->perminfoindex != 0 ? getRTEPermissionInfo(root->parse->rteperminfos, entry)->requiredPerms : 0;
#else
    AclMode required = entry->requiredPerms;
#endif

    return required == 0 || pg_class_aclcheck(entry->relid, userid, ACL_SELECT) == ACLCHECK_OK ||
           pg_attribute_aclcheck_all(entry->relid, userid, ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK;
}

/* Privileges are checked only after planning, and are those on the table that the query names. */
static bool
may_read(const PlannerInfo *root, const RelOptInfo *rel, Account account)
{
    Datum server = ObjectIdGetDatum(account.serverid);
    Index named = rel->relid;

    while (root->append_rel_array != NULL && root->append_rel_array[named] != NULL &&
           OidIsValid(root->append_rel_array[named]->parent_reloid))
        named = root->append_rel_array[named]->parent_relid;

    return (SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(account.userid), server) ||
            SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(InvalidOid), server)) &&
           may_select(root, planner_rt_fetch(named, root), account.userid);
}

static void
estimate_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
    RemoteRel *remote = rel->fdw_private = palloc(sizeof(*remote));
    RangeTblRef *table = makeNode(RangeTblRef);
    List *arguments = NIL, *conditions = NIL;
    ListCell *cell;

    foreach(cell, parameter_columns(relid))
        arguments = lappend(arguments, argument_condition(rel, relid, lfirst_int(cell))->clause);
    *remote = (RemoteRel){.query = makeNode(Query),
                          .table = rel,
                          .serverid = rel->serverid,
                          .view_owner = rel->userid,
                          .has_arguments = arguments != NIL};
    remote->is_forbidden = !may_read(root, rel, remote_account(remote));
    table->rtindex = (int) rel->relid;
    remote->query->commandType = CMD_SELECT;
    remote->query->jointree =
        makeFromExpr(list_make1(table), arguments != NIL ? (Node *) make_ands_explicit(arguments) : NULL);
    foreach(cell, rel->baserestrictinfo)
    {
        RestrictInfo *condition = lfirst(cell);

        if (list_member_ptr(arguments, condition->clause))
            continue;
        if (restriction_is_securely_promotable(condition, rel))
            conditions = lappend(conditions, condition->clause);
        else
            keep_local(root, remote, (Node *) condition->clause, "it is not leakproof, and row security comes first");
    }
    if (conditions != NIL)
        (void) send_conditions(root, remote, &remote->query->jointree->quals, conditions, NIL);
    if (rel->tuples < 0)
        rel->tuples = ASSUMED_ROWS;
    set_baserel_size_estimates(root, rel);
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
    add_remote_path(root, rel, NULL, rel->rows, NIL);
}

void
add_table_callbacks(FdwRoutine *routine)
{
    routine->GetForeignRelSize = estimate_size;
    routine->GetForeignPaths = add_paths;
}
