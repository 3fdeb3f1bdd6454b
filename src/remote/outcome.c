/*
 * outcome.c: amend an error with what was stored.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "remote/outcome.h"

char *
describe_stored(List *stored)
{
    StringInfoData sentence;
    ListCell *cell;

    initStringInfo(&sentence);
    foreach(cell, stored)
        appendStringInfo(&sentence, "%s\"%s\"", sentence.len == 0 ? "ClickHouse has stored writes to " : ", ",
                         (char *) lfirst(cell));
    appendStringInfoChar(&sentence, '.');
    return sentence.data;
}

/* These say nothing of the write itself, and clients may take them as a reason to try again. */
static bool
is_accident(int sqlstate)
{
    int category = ERRCODE_TO_CATEGORY(sqlstate);

    return category == ERRCODE_CONNECTION_EXCEPTION || category == ERRCODE_TRANSACTION_ROLLBACK ||
           category == ERRCODE_INSUFFICIENT_RESOURCES || category == ERRCODE_OPERATOR_INTERVENTION ||
           category == ERRCODE_SYSTEM_ERROR || category == ERRCODE_INTERNAL_ERROR;
}

static void
add_sentence(ErrorData *error, const char *sentence)
{
    error->detail = error->detail != NULL ? psprintf("%s %s", error->detail, sentence) : pstrdup(sentence);
}

void
rethrow_with_outcome(const Outcome *outcome, MemoryContext context)
{
    MemoryContextSwitchTo(context);

    ErrorData *error = CopyErrorData();
    bool is_unknown = outcome->in_doubt != NULL && (!outcome->is_change || is_accident(error->sqlerrcode));

    FlushErrorState();
    if (outcome->stored != NIL)
        add_sentence(error, describe_stored(outcome->stored));
    if (is_unknown)
        add_sentence(error,
                     psprintf(outcome->is_change
                                  ? "ClickHouse may have made some or all of the change to \"%s\", or yet make it."
                                  : "ClickHouse may have stored some or all of the rows for \"%s\".",
                              outcome->in_doubt));
    if (outcome->stored == NIL && !is_unknown)
        add_sentence(error, "Nothing was stored in ClickHouse.");
    else if (outcome->has_more || !is_unknown)
        add_sentence(error, "The other writes were not stored.");
    if ((is_unknown || outcome->stored != NIL) && is_accident(error->sqlerrcode))
        error->sqlerrcode = ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN;
    ReThrowError(error);
}
