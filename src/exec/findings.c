/*
 * findings.c: write the fixes. A type is created by the first that needs it. The worst come first, so that they can be
 * run without the others.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "exec/findings.h"
#include "exec/import_types.h"

static char *
fix_for(const Finding *finding, ImportTarget *target, const char *table_name)
{
    int nplanned = list_length(target->planned);
    const char *rest = NULL;
    StringInfoData fix;

    if (finding->added != NULL)
        rest = import_column(target, table_name, finding->column, finding->added);
    else if (finding->type != NULL)
        rest = import_type(target, finding->type, psprintf("%s_%s", table_name, finding->column));
    initStringInfo(&fix);
    while (nplanned < list_length(target->planned))
        appendStringInfo(&fix, "%s; ", (char *) list_nth(target->planned, nplanned++));
    appendStringInfo(&fix, "ALTER FOREIGN TABLE %s %s%s%s;", quote_qualified_identifier(target->schema, table_name),
                     finding->action, rest != NULL ? " " : "", rest != NULL ? rest : "");
    return fix.data;
}

static void
put_finding(ReturnSetInfo *result, const Finding *finding, const char *fix)
{
    static const char *const severities[] = {"error", "warning", "note"};
    const char *texts[] = {severities[finding->severity], finding->column, finding->problem, fix};
    Datum values[lengthof(texts)];
    bool nulls[lengthof(texts)];

    for (size_t i = 0; i < lengthof(texts); i++)
    {
        nulls[i] = texts[i] == NULL;
        values[i] = nulls[i] ? 0 : CStringGetTextDatum(texts[i]);
    }
    tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
return_findings(FunctionCallInfo fcinfo, Relation table, List *findings)
{
    Oid namespace = RelationGetNamespace(table);
    ImportTarget target = {.schema = get_namespace_name(namespace), .namespace = namespace, .only_plans = true};
    ListCell *cell;

    InitMaterializedSRF(fcinfo, 0);
    for (Severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++)
    {
        foreach(cell, findings)
        {
            const Finding *finding = lfirst(cell);

            if (finding->severity == severity)
                put_finding((ReturnSetInfo *) fcinfo->resultinfo, finding,
                            finding->action != NULL ? fix_for(finding, &target, RelationGetRelationName(table)) : NULL);
        }
    }
    return (Datum) 0;
}
