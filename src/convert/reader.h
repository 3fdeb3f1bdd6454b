/*
 * reader.h: read a remote column as a column of a foreign table, with errors that name it.
 */
#ifndef CHC_CONVERT_READER_H
#define CHC_CONVERT_READER_H

#include "convert/decoder.h"

typedef struct Declaration
{
    const char *table, *column;
    Oid type;
    int32 typmod;
    bool is_not_null;
    bool is_secret; /* errors may not quote its values */
} Declaration;

typedef struct ColumnReader
{
    Batch batch; /* the rows that reader_fill read last */
    int index;   /* of the column in a tuple */
    Decoder *decoder;
    Declaration declared;
} ColumnReader;

/* For batches of up to capacity rows. Raises an error if the two types can never match. */
void reader_init(ColumnReader *reader, const Declaration *declared, int index, const chc_type *remote, size_t capacity);

void reader_fill(ColumnReader *reader, const chc_column *column, size_t first, size_t count);

/* Raises the error for row i of the batch, which is a misfit. column and first are as they were for reader_fill. */
void reader_raise(const ColumnReader *reader, const chc_column *column, size_t first, size_t i);

#endif
