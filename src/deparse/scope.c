/*
 * scope.c: refusals, faults and names.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"

#include "deparse/scope.h"

#define MAX_REASON 512

/* Nested lists count their SQL more than once. */
#define MAX_SPENT_BYTES (64 * MAX_SQL_BYTES)

typedef struct Gate
{
    int first; /* of the faults */
    const char *condition;
} Gate;

Value
refused_value(void)
{
    return new_value("NULL", INT4OID, true);
}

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
    return refused_value();
}

bool
check_size(Scope *scope, const char *sql)
{
    size_t size = strlen(sql);

    scope->statement->spent_bytes += size;
    if (size > MAX_SQL_BYTES || scope->statement->spent_bytes > MAX_SPENT_BYTES)
        (void) refuse(scope, "the SQL would be too long");
    return !is_refused(scope);
}

List *
add_term(Scope *scope, List *terms, Value term)
{
    return lappend(terms, copy_value(check_size(scope, term.sql) ? term : refused_value()));
}

static void
add_fault(Scope *scope, const char *when, const char *error)
{
    Fault *fault = palloc(sizeof(*fault));

    *fault = (Fault){when, error};
    if (when != NULL && !scope->statement->is_mutation)
        scope->faults = lappend(scope->faults, fault);
}

void
fail_if(Scope *scope, const char *when, const char *error)
{
    scope->statement->can_fail |= when != NULL;
    add_fault(scope, when, error);
}

void
doubt_if(Scope *scope, const char *when)
{
    add_fault(scope, when, DOUBT);
}

/* Removes those with that error, and returns the condition for any of them, or NULL. */
static const char *
take_alike(List **faults, const char *error)
{
    List *conditions = NIL;
    ListCell *cell;

    foreach(cell, *faults)
    {
        const Fault *fault = lfirst(cell);

        if (strcmp(fault->error, error) != 0)
            continue;
        (void) string_index(&conditions, fault->when);
        *faults = foreach_delete_current(*faults, cell);
    }
    return conditions != NIL ? spell(list_length(conditions) > 1 ? "($1)" : "$1", join_strings(conditions, " OR "))
                             : NULL;
}

/* Faults are merged first, so that the SQL has the condition once for each kind of error. */
void
guard_faults(Scope *scope, int first, const char *condition)
{
    List *guarded = list_copy_tail(scope->faults, first);

    scope->faults = list_truncate(scope->faults, first);
    while (guarded != NIL)
    {
        const char *error = ((Fault *) linitial(guarded))->error;
        const char *when = both(condition, take_alike(&guarded, error));

        add_fault(scope, check_size(scope, when) ? when : "0", error);
    }
}

List *
add_gate(const Scope *scope, List *gates, const char *condition)
{
    Gate *gate = palloc(sizeof(*gate));

    *gate = (Gate){list_length(scope->faults), condition};
    return lappend(gates, gate);
}

void
close_gates(Scope *scope, List *gates)
{
    for (int i = list_length(gates) - 1; i >= 0; i--)
        guard_faults(scope, ((Gate *) list_nth(gates, i))->first, ((Gate *) list_nth(gates, i))->condition);
}

void
make_doubts(List *faults)
{
    ListCell *cell;

    foreach(cell, faults)
        ((Fault *) lfirst(cell))->error = DOUBT;
}

/* An error that follows from a doubtful value may not be real, so there is none in a row with a doubt. */
const char *
take_checks(Scope *scope, List **faults)
{
    static const char check[] = "throwIf(ifNull($1, 0), 'pg:$2:')";

    make_doubts(scope->is_nested || scope->statement->doubts_errors ? *faults : NIL);

    const char *doubt = take_alike(faults, DOUBT);
    const char *checks = doubt != NULL ? spell(check, doubt, DOUBT) : NULL;

    scope->statement->has_doubts |= doubt != NULL;
    while (*faults != NIL)
    {
        const char *error = ((Fault *) linitial(*faults))->error;
        const char *when = both(take_alike(faults, error), doubt != NULL ? spell("NOT ifNull($1, 0)", doubt) : NULL);

        checks = either(checks, spell(check, when, error));
    }
    return checks;
}

const char *
take_as_doubts(Scope *scope)
{
    make_doubts(scope->faults);
    return take_checks(scope, &scope->faults);
}

const char *
fresh_name(Scope *scope)
{
    return psprintf(NAME_PREFIX "x%d", ++scope->statement->nnames);
}

const char *
named_constant(Scope *scope, const char *sql)
{
    if (scope->statement->is_mutation)
        return sql;
    return psprintf(NAME_PREFIX "k%d", string_index(&scope->statement->constants, sql) + 1);
}
