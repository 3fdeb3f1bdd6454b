/*
 * reader.h: read a remote column as a column of a foreign table, with errors that name it.
 */
#ifndef CHC_CONVERT_READER_H
#define CHC_CONVERT_READER_H

#include "utils/relcache.h"

#include "convert/decoder.h"

typedef struct ColumnReader
{
    Batch batch; /* the rows that reader_fill read last */
    int index;   /* of the column in a tuple */
    Decoder *decoder;
    const char *table_name;
    Form_pg_attribute attribute;
    bool is_secret; /* errors may not quote its values */
} ColumnReader;

/*
 * For batches of up to capacity rows. Raises an error if the two types can never match.
 *
 * Errors quote a value only if `viewer` may select the column straight from the table, since a view or a row security
 * policy may hide its row. InvalidOid means that they never do.
 */
void reader_init(ColumnReader *reader, Relation table, AttrNumber attnum, const chc_type *remote, size_t capacity,
                 Oid viewer);

void reader_fill(ColumnReader *reader, const chc_column *column, size_t first, size_t count);

/* Raises the error for row i of the batch, which is a misfit. column and first are as they were for reader_fill. */
void reader_raise(const ColumnReader *reader, const chc_column *column, size_t first, size_t i);

#endif
