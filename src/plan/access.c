/*
 * access.c: privileges and user mappings.
 */
#include "postgres.h"

#include "catalog/pg_class_d.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "plan/access.h"

Privileges *
privileges_of(const Query *query, RangeTblEntry *entry)
{
#if PG_VERSION_NUM >= 160000
    return entry->perminfoindex != 0 ? getRTEPermissionInfo(query->rteperminfos, entry) : NULL;
#else
    return entry->rtekind == RTE_RELATION ? entry : NULL;
#endif
}

void
move_privileges(Query *from, Query *to)
{
    ListCell *cell;

    foreach(cell, from->rtable)
    {
        RangeTblEntry *original = lfirst(cell);
        Privileges *privileges = privileges_of(from, original);

        if (privileges == NULL)
            continue;

#if PG_VERSION_NUM >= 160000
        RangeTblEntry *entry = makeNode(RangeTblEntry);

        to->rteperminfos = lappend(to->rteperminfos, copyObject(privileges));
        entry->perminfoindex = list_length(to->rteperminfos);
        if (original->relkind == RELKIND_VIEW) /* the planner checks a view's, and expects it to require something */
            original->perminfoindex = 0;
#else
        RangeTblEntry *entry = copyObject(privileges);
#endif
        entry->rtekind = RTE_RELATION;
        entry->relid = original->relid;
        entry->relkind = original->relkind;
        entry->rellockmode = original->rellockmode;
        entry->eref = original->eref;
        entry->inh = entry->inFromCl = false;
        to->rtable = lappend(to->rtable, entry);
        privileges->requiredPerms = 0;
    }
}

RangeTblEntry *
named_table(const PlannerInfo *root, const RelOptInfo *rel)
{
    Index named = rel->relid;

    while (root->append_rel_array != NULL && root->append_rel_array[named] != NULL &&
           OidIsValid(root->append_rel_array[named]->parent_reloid))
        named = root->append_rel_array[named]->parent_relid;
    return planner_rt_fetch(named, root);
}

bool
is_partition(const PlannerInfo *root, const RelOptInfo *rel)
{
    return named_table(root, rel) != planner_rt_fetch(rel->relid, root);
}

/* A scan that is planned again requires nothing. */
bool
may_read(const Query *query, RangeTblEntry *entry, Account account)
{
    const Privileges *privileges = privileges_of(query, entry);
    Datum server = ObjectIdGetDatum(account.serverid);

    return (SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(account.userid), server) ||
            SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(InvalidOid), server)) &&
           (privileges == NULL || privileges->requiredPerms == 0 ||
            pg_class_aclcheck(entry->relid, account.userid, ACL_SELECT) == ACLCHECK_OK ||
            pg_attribute_aclcheck_all(entry->relid, account.userid, ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK);
}

bool
reads_hidden_data(const PlannedStmt *plan)
{
#if PG_VERSION_NUM >= 160000
    const List *all = plan->permInfos;
#else
    const List *all = plan->rtable;
#endif
    ListCell *cell;

    foreach(cell, all)
    {
        const Privileges *privileges = lfirst(cell);

        if (privileges->requiredPerms != 0 &&
            (check_enable_rls(privileges->relid, InvalidOid, true) == RLS_ENABLED ||
             (OidIsValid(privileges->checkAsUser) &&
              pg_class_aclcheck(privileges->relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)))
            return true;
    }
    return false;
}
