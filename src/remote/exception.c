/*
 * exception.c: the table of ClickHouse error codes. The comments are their names in system.errors.
 */
#include "postgres.h"

#include "convert/printable.h"
#include "remote/exception.h"

#define MAX_MESSAGE 4096
#define MESSAGE_PREFIX "DB::Exception: "

enum
{
    UNKNOWN_FUNCTION = 46,
    NOT_IMPLEMENTED = 48,
    SYNTAX_ERROR = 62,
    UNKNOWN_AGGREGATE_FUNCTION = 63,
    TOO_DEEP_SUBQUERIES = 162,
    READONLY = 164,
    TOO_DEEP_AST = 167,
    TOO_BIG_AST = 168,
    TOO_DEEP_RECURSION = 306,
    INVALID_JOIN_ON_EXPRESSION = 403,
    SETTING_CONSTRAINT_VIOLATION = 452,
};

static const char column_hint[] =
    "Names in ClickHouse are case-sensitive. The option \"column_name\" of a column gives "
    "its remote name.";
static const char table_hint[] =
    "Names in ClickHouse are case-sensitive. The options \"dbname\" and \"table_name\" give "
    "a table's remote name.";
static const char final_hint[] = "The option \"final\" of a foreign table turns FINAL off.";

typedef struct KnownCode
{
    int code;
    int sqlstate;
    const char *hint;
} KnownCode;

static const KnownCode known_codes[] = {
    {6, ERRCODE_INVALID_TEXT_REPRESENTATION, NULL},           /* CANNOT_PARSE_TEXT */
    {8, ERRCODE_UNDEFINED_COLUMN, column_hint},               /* THERE_IS_NO_COLUMN */
    {15, ERRCODE_DUPLICATE_COLUMN, NULL},                     /* DUPLICATE_COLUMN */
    {16, ERRCODE_UNDEFINED_COLUMN, column_hint},              /* NO_SUCH_COLUMN_IN_TABLE */
    {32, ERRCODE_CONNECTION_FAILURE, NULL},                   /* ATTEMPT_TO_READ_AFTER_EOF */
    {36, ERRCODE_INVALID_PARAMETER_VALUE, NULL},              /* BAD_ARGUMENTS */
    {38, ERRCODE_INVALID_DATETIME_FORMAT, NULL},              /* CANNOT_PARSE_DATE */
    {41, ERRCODE_INVALID_DATETIME_FORMAT, NULL},              /* CANNOT_PARSE_DATETIME */
    {42, ERRCODE_UNDEFINED_FUNCTION, NULL},                   /* NUMBER_OF_ARGUMENTS_DOESNT_MATCH */
    {43, ERRCODE_DATATYPE_MISMATCH, NULL},                    /* ILLEGAL_TYPE_OF_ARGUMENT */
    {46, ERRCODE_UNDEFINED_FUNCTION, NULL},                   /* UNKNOWN_FUNCTION */
    {47, ERRCODE_UNDEFINED_COLUMN, column_hint},              /* UNKNOWN_IDENTIFIER */
    {48, ERRCODE_FEATURE_NOT_SUPPORTED, NULL},                /* NOT_IMPLEMENTED */
    {50, ERRCODE_UNDEFINED_OBJECT, NULL},                     /* UNKNOWN_TYPE */
    {53, ERRCODE_DATATYPE_MISMATCH, NULL},                    /* TYPE_MISMATCH */
    {57, ERRCODE_DUPLICATE_TABLE, NULL},                      /* TABLE_ALREADY_EXISTS */
    {60, ERRCODE_UNDEFINED_TABLE, table_hint},                /* UNKNOWN_TABLE */
    {62, ERRCODE_SYNTAX_ERROR, NULL},                         /* SYNTAX_ERROR */
    {69, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, NULL},           /* ARGUMENT_OUT_OF_BOUND */
    {70, ERRCODE_CANNOT_COERCE, NULL},                        /* CANNOT_CONVERT_TYPE */
    {72, ERRCODE_INVALID_TEXT_REPRESENTATION, NULL},          /* CANNOT_PARSE_NUMBER */
    {81, ERRCODE_UNDEFINED_SCHEMA, table_hint},               /* UNKNOWN_DATABASE */
    {82, ERRCODE_DUPLICATE_SCHEMA, NULL},                     /* DATABASE_ALREADY_EXISTS */
    {115, ERRCODE_UNDEFINED_OBJECT, NULL},                    /* UNKNOWN_SETTING */
    {125, ERRCODE_CARDINALITY_VIOLATION, NULL},               /* INCORRECT_RESULT_OF_SCALAR_SUBQUERY */
    {153, ERRCODE_DIVISION_BY_ZERO, NULL},                    /* ILLEGAL_DIVISION */
    {158, ERRCODE_CONFIGURATION_LIMIT_EXCEEDED, NULL},        /* TOO_MANY_ROWS */
    {159, ERRCODE_QUERY_CANCELED, NULL},                      /* TIMEOUT_EXCEEDED */
    {160, ERRCODE_QUERY_CANCELED, NULL},                      /* TOO_SLOW */
    {164, ERRCODE_READ_ONLY_SQL_TRANSACTION, NULL},           /* READONLY */
    {173, ERRCODE_OUT_OF_MEMORY, NULL},                       /* CANNOT_ALLOCATE_MEMORY */
    {181, ERRCODE_FEATURE_NOT_SUPPORTED, final_hint},         /* ILLEGAL_FINAL */
    {192, ERRCODE_INVALID_PASSWORD, NULL},                    /* UNKNOWN_USER */
    {193, ERRCODE_INVALID_PASSWORD, NULL},                    /* WRONG_PASSWORD */
    {194, ERRCODE_INVALID_PASSWORD, NULL},                    /* REQUIRED_PASSWORD */
    {195, ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION, NULL}, /* IP_ADDRESS_NOT_ALLOWED */
    {201, ERRCODE_CONFIGURATION_LIMIT_EXCEEDED, NULL},        /* QUOTA_EXCEEDED */
    {202, ERRCODE_TOO_MANY_CONNECTIONS, NULL},                /* TOO_MANY_SIMULTANEOUS_QUERIES */
    {209, ERRCODE_CONNECTION_FAILURE, NULL},                  /* SOCKET_TIMEOUT */
    {210, ERRCODE_CONNECTION_FAILURE, NULL},                  /* NETWORK_ERROR */
    {236, ERRCODE_QUERY_CANCELED, NULL},                      /* ABORTED */
    {241, ERRCODE_OUT_OF_MEMORY, NULL},                       /* MEMORY_LIMIT_EXCEEDED */
    {243, ERRCODE_DISK_FULL, NULL},                           /* NOT_ENOUGH_SPACE */
    {246, ERRCODE_DATA_CORRUPTED, NULL},                      /* CORRUPTED_DATA */
    {279, ERRCODE_CONNECTION_FAILURE, NULL},                  /* ALL_CONNECTION_TRIES_FAILED */
    {291, ERRCODE_INSUFFICIENT_PRIVILEGE, NULL},              /* DATABASE_ACCESS_DENIED */
    {307, ERRCODE_CONFIGURATION_LIMIT_EXCEEDED, NULL},        /* TOO_MANY_BYTES */
    {319, ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN, NULL},      /* UNKNOWN_STATUS_OF_INSERT */
    {341, ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN, NULL},      /* UNFINISHED */
    {344, ERRCODE_FEATURE_NOT_SUPPORTED, NULL},               /* SUPPORT_IS_DISABLED */
    {349, ERRCODE_NOT_NULL_VIOLATION, NULL},                  /* CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN */
    {394, ERRCODE_QUERY_CANCELED, NULL},                      /* QUERY_WAS_CANCELLED */
    {396, ERRCODE_CONFIGURATION_LIMIT_EXCEEDED, NULL},        /* TOO_MANY_ROWS_OR_BYTES */
    {407, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, NULL},          /* DECIMAL_OVERFLOW */
    {420, ERRCODE_FEATURE_NOT_SUPPORTED, NULL},               /* CANNOT_UPDATE_COLUMN */
    {452, ERRCODE_INSUFFICIENT_PRIVILEGE, NULL},              /* SETTING_CONSTRAINT_VIOLATION */
    {469, ERRCODE_CHECK_VIOLATION, NULL},                     /* VIOLATED_CONSTRAINT */
    {497, ERRCODE_INSUFFICIENT_PRIVILEGE, NULL},              /* ACCESS_DENIED */
    {516, ERRCODE_INVALID_PASSWORD, NULL},                    /* AUTHENTICATION_FAILED */
    {904, ERRCODE_CONNECTION_FAILURE, NULL},                  /* TOO_MANY_UNAVAILABLE_SHARDS */
    {999, ERRCODE_CONNECTION_FAILURE, NULL},                  /* KEEPER_EXCEPTION */
};

static KnownCode
look_up(const chc_exception *exception)
{
    for (size_t i = 0; i < lengthof(known_codes); i++)
        if (known_codes[i].code == exception->code)
            return known_codes[i];
    return (KnownCode){exception->code, ERRCODE_FDW_ERROR, NULL};
}

/* Moves the text past the prefix, if it starts with it. */
static bool
skip_prefix(char **text, const char *prefix)
{
    bool matches = strncmp(*text, prefix, strlen(prefix)) == 0;

    if (matches)
        *text += strlen(prefix);
    return matches;
}

char *
exception_message(const chc_exception *exception)
{
    char *message = printable(exception->message, MAX_MESSAGE);
    char *trace = strstr(message, ", Stack trace ("); /* in the text of a failed mutation */

    if (trace == NULL)
        trace = strstr(message, ". Stack trace:\n"); /* from a shard */
    if (trace != NULL)
        *trace = '\0';
    (void) skip_prefix(&message, MESSAGE_PREFIX);
    return pchomp(message);
}

/*
 * Remote SQL raises an error of PostgreSQL's with throwIf(..., 'pg:SQLSTATE:text'). Returns that text, or NULL for any
 * other exception. What ClickHouse appends after a colon is dropped, since it can quote data.
 */
static char *
parse_thrown(const chc_exception *exception, int *sqlstate)
{
    if (exception->code != THROW_IF)
        return NULL;

    char *at = exception_message(exception);

    /* Each server that passes on a shard's exception says where it came from. */
    while (skip_prefix(&at, "Received from ") && strstr(at, MESSAGE_PREFIX) != NULL)
        at = strstr(at, MESSAGE_PREFIX) + strlen(MESSAGE_PREFIX);
    if (!skip_prefix(&at, "pg:") || strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") != 5 || at[5] != ':')
        return NULL;
    *sqlstate = MAKE_SQLSTATE(at[0], at[1], at[2], at[3], at[4]);
    return pnstrdup(at + 6, strcspn(at + 6, ":"));
}

int
exception_sqlstate(const chc_exception *exception)
{
    int sqlstate;

    return parse_thrown(exception, &sqlstate) != NULL ? sqlstate : look_up(exception).sqlstate;
}

bool
exception_refuses_setting(const chc_exception *exception, const char *name)
{
    return (exception->code == READONLY && strstr(exception_message(exception), psprintf("'%s'", name)) != NULL) ||
           (exception->code == SETTING_CONSTRAINT_VIOLATION &&
            strstr(exception_message(exception), psprintf("Setting %s ", name)) != NULL);
}

bool
exception_rejects_sql(const chc_exception *exception)
{
    switch (exception->code)
    {
        case UNKNOWN_FUNCTION:
        case UNKNOWN_AGGREGATE_FUNCTION:
        case TOO_DEEP_SUBQUERIES:
        case NOT_IMPLEMENTED:
        case INVALID_JOIN_ON_EXPRESSION:
        case TOO_DEEP_AST:
        case TOO_BIG_AST:
        case TOO_DEEP_RECURSION:
        case ILLEGAL_FINAL:
        case ILLEGAL_DIVISION: /* how the check of the columns' types fails */
            return true;
        default:
            return exception->code == SYNTAX_ERROR && strstr(exception_message(exception), "Max query size") != NULL;
    }
}

void
raise_exception(const chc_exception *exception, const char *server_name)
{
    KnownCode known = look_up(exception);
    const char *thrown = parse_thrown(exception, &known.sqlstate);

    if (thrown != NULL)
        ereport(ERROR, errcode(known.sqlstate), errmsg("%s", thrown));
    ereport(ERROR, errcode(known.sqlstate), errmsg("ClickHouse: %s", exception_message(exception)),
            errdetail("Server \"%s\" reported ClickHouse error code %d.", server_name, exception->code),
            known.hint != NULL ? errhint("%s", known.hint) : 0);
}

void
raise_exception_secretly(const chc_exception *exception, const char *server_name)
{
    KnownCode known = look_up(exception);

    if (parse_thrown(exception, &known.sqlstate) == NULL)
        ereport(ERROR, errcode(known.sqlstate),
                errmsg("server \"%s\" reported ClickHouse error code %d", server_name, exception->code),
                errdetail("Its message could quote hidden rows, so it is only in the server log."),
                errdetail_log("ClickHouse: %s", exception_message(exception)));
}
