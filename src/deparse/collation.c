/*
 * collation.c: look at collations. Letter case is learned by asking PostgreSQL, so that it holds for any provider and
 * any version of Unicode.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "deparse/collation.h"

#define PROVIDER_BUILTIN 'b'
#define LAST_CASED_CHARACTER 0x1FFFF

typedef struct Locale
{
    char provider;
    const char *collate, *ctype;
} Locale;

static const char *
text_attribute(int cache, HeapTuple tuple, AttrNumber attnum)
{
    bool isnull;
    Datum datum = SysCacheGetAttr(cache, tuple, attnum, &isnull);

    return isnull ? "" : TextDatumGetCString(datum);
}

static Locale
locale_of(Oid collation)
{
    bool is_default = collation == DEFAULT_COLLATION_OID;
    int cache = is_default ? DATABASEOID : COLLOID;
    HeapTuple tuple = SearchSysCacheCopy1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));

    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for collation %u", collation);
    if (is_default)
        return (Locale){((Form_pg_database) GETSTRUCT(tuple))->datlocprovider,
                        text_attribute(cache, tuple, Anum_pg_database_datcollate),
                        text_attribute(cache, tuple, Anum_pg_database_datctype)};
    return (Locale){((Form_pg_collation) GETSTRUCT(tuple))->collprovider,
                    text_attribute(cache, tuple, Anum_pg_collation_collcollate),
                    text_attribute(cache, tuple, Anum_pg_collation_collctype)};
}

static bool
is_c_locale(const char *name)
{
    return strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0;
}

static bool
sorts_by_bytes(Oid collation)
{
    Locale locale = locale_of(collation);

    if (GetDatabaseEncoding() != PG_UTF8)
        return false;
    if (locale.provider != COLLPROVIDER_LIBC)
        return locale.provider == PROVIDER_BUILTIN;
    return is_c_locale(locale.collate) || pg_strcasecmp(locale.collate, "C.UTF-8") == 0 ||
           pg_strcasecmp(locale.collate, "C.utf8") == 0;
}

void
check_collation(Scope *scope, Oid collation, bool by_order)
{
    if (!OidIsValid(collation))
        (void) refuse(scope, "the collation cannot be determined");
    else if (!get_collation_isdeterministic(collation))
        (void) refuse(scope, "collation \"%s\" is not deterministic", get_collation_name(collation));
    else if (by_order && !sorts_by_bytes(collation))
        (void) refuse(scope, "collation \"%s\" does not sort as ClickHouse does, by the bytes of UTF-8",
                      get_collation_name(collation));
}

bool
classifies_only_ascii(Oid collation)
{
    Locale locale = locale_of(collation);

    return locale.provider == COLLPROVIDER_LIBC && is_c_locale(locale.ctype);
}

/* The C standard says so of iswdigit. */
bool
has_only_ascii_digits(Oid collation)
{
    return locale_of(collation).provider == COLLPROVIDER_LIBC;
}

typedef struct KnownMap
{
    Oid collation;
    bool to_upper;
    bool is_plain_ascii;
    CaseMap map;
} KnownMap;

static char *
change_case(const KnownMap *known, const char *text)
{
    return (known->to_upper ? str_toupper : str_tolower)(text, strlen(text), known->collation);
}

/* The final sigma, the combining accents of Lithuanian, and the accents that Greek capitals drop. */
static bool
is_contextual(const KnownMap *known, pg_wchar code)
{
    return code == 0x3A3 || (code >= 0x300 && code <= 0x36F) ||
           (known->to_upper && ((code >= 0x370 && code <= 0x3FF) || (code >= 0x1F00 && code <= 0x1FFF)));
}

static List *
keep(List *strings, const char *text)
{
    MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

    strings = lappend(strings, pstrdup(text));
    MemoryContextSwitchTo(caller);
    return strings;
}

/* One call does all the characters, each on a line of its own. */
static void
learn_map(KnownMap *known)
{
    bool has_contexts = locale_of(known->collation).provider != COLLPROVIDER_LIBC;
    StringInfoData all;

    initStringInfo(&all);
    for (pg_wchar code = 0x80; code <= LAST_CASED_CHARACTER; code = code == 0xD7FF ? 0xE000 : code + 1)
    {
        unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN + 1] = {};

        appendStringInfoString(&all, (char *) unicode_to_utf8(code, utf8));
        appendStringInfoChar(&all, '\n');
    }
    for (char *to = change_case(known, all.data), *from = all.data; *from != '\0' && *to != '\0';)
    {
        const char *before = strsep(&from, "\n");
        const char *after = strsep(&to, "\n");

        if (has_contexts && is_contextual(known, utf8_to_unicode((const unsigned char *) before)))
            known->map.contextual = keep(known->map.contextual, before);
        else if (strcmp(before, after) != 0)
        {
            known->map.from = keep(known->map.from, before);
            known->map.to = keep(known->map.to, after);
        }
    }
    pfree(all.data);
}

const CaseMap *
case_map(Scope *scope, Oid collation, bool to_upper)
{
    static const CaseMap none;
    static List *maps;
    KnownMap *known = NULL;
    ListCell *cell;

    check_collation(scope, collation, false);
    if (is_refused(scope))
        return &none;
    foreach(cell, maps)
        if (((KnownMap *) lfirst(cell))->collation == collation && ((KnownMap *) lfirst(cell))->to_upper == to_upper)
            known = lfirst(cell);
    if (known == NULL)
    {
        KnownMap fresh = {.collation = collation, .to_upper = to_upper};

        fresh.is_plain_ascii = strcmp(change_case(&fresh, "Ii"), to_upper ? "II" : "ii") == 0;
        learn_map(&fresh);

        MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

        known = memcpy(palloc(sizeof(fresh)), &fresh, sizeof(fresh));
        maps = lappend(maps, known);
        MemoryContextSwitchTo(caller);
    }
    if (!known->is_plain_ascii)
        (void) refuse(scope, "collation \"%s\" has its own rules for the letter i", get_collation_name(collation));
    return &known->map;
}
