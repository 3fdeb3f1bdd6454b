/*
 * scope.c: refusals, faults and names.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"

#include "deparse/scope.h"

#define MAX_REASON 512

Value
refuse(Scope *scope, const char *format, ...)
{
    char reason[MAX_REASON];
    va_list arguments;

    va_start(arguments, format);
    (void) vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    if (!is_refused(scope))
        scope->statement->refusal = pstrdup(reason);
    return new_value("NULL", INT4OID, true);
}

void
fail_if(Scope *scope, const char *when, const char *error)
{
    Fault *fault = palloc(sizeof(*fault));

    *fault = (Fault){when, error};
    if (when != NULL)
        scope->faults = lappend(scope->faults, fault);
}

void
doubt_if(Scope *scope, const char *when)
{
    fail_if(scope, when, NULL);
}

void
guard_faults(Scope *scope, int first, const char *condition)
{
    for (int i = first; i < list_length(scope->faults); i++)
    {
        Fault *fault = list_nth(scope->faults, i);

        fault->when = both(condition, fault->when);
    }
}

static bool
same_error(const Fault *a, const Fault *b)
{
    return a->error == NULL || b->error == NULL ? a->error == b->error : strcmp(a->error, b->error) == 0;
}

/* Removes those with the same error, and returns their condition. */
static const char *
take_alike(List **faults, const Fault *kind)
{
    List *conditions = NIL;
    ListCell *cell;

    foreach(cell, *faults)
    {
        const Fault *fault = lfirst(cell);

        if (!same_error(fault, kind))
            continue;
        (void) string_index(&conditions, fault->when);
        *faults = foreach_delete_current(*faults, cell);
    }
    return conditions != NIL ? spell("ifNull($1, 0)", join_strings(conditions, " OR ")) : NULL;
}

/* An error that follows from a doubtful value may not be real, so doubts go first. */
const char *
take_checks(Scope *scope, List **faults)
{
    const char *doubt = take_alike(faults, &(Fault){0});
    const char *checks = doubt != NULL ? spell("throwIf($1, '" DOUBT_MESSAGE "')", doubt) : NULL;

    scope->statement->has_doubts |= doubt != NULL;
    while (*faults != NIL)
    {
        const Fault *first = linitial(*faults);
        const char *when = both(take_alike(faults, first), doubt != NULL ? spell("NOT $1", doubt) : NULL);

        scope->statement->can_fail = true;
        checks = either(checks, spell("throwIf($1, 'pg:$2:')", when, first->error));
    }
    return checks;
}

const char *
fresh_name(Scope *scope)
{
    return psprintf(NAME_PREFIX "x%d", ++scope->statement->nnames);
}

const char *
named_constant(Scope *scope, const char *sql)
{
    return psprintf(NAME_PREFIX "k%d", string_index(&scope->statement->constants, sql) + 1);
}
