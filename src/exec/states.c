/*
 * states.c: the forms are those of PostgreSQL's numeric.c and float.c. A NULL state stands for no rows.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "libpq/pqformat.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/numeric.h"

#include "convert/varlena.h"
#include "exec/states.h"

/* The signs of numeric_send. */
#define SENT_NAN 0xC000
#define SENT_INFINITY 0xD000
#define SENT_MINUS_INFINITY 0xF000

static Datum
array_state(Datum *items, int count, Oid type)
{
    return PointerGetDatum(construct_array(items, count, type, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

/* It has the fields of numeric_send, with a wider header. A sum that is not finite is counted instead. */
static Datum
serialized_state(Datum sum, int64 count, bool is_of_numerics)
{
    bytea *sent = DatumGetByteaP(DirectFunctionCall1(numeric_send, sum));
    StringInfoData in = {.data = VARDATA(sent), .len = (int) (VARSIZE(sent) - VARHDRSZ)}, out;
    int ndigits = (uint16) pq_getmsgint(&in, sizeof(int16)), weight = (int16) pq_getmsgint(&in, sizeof(int16));
    int sign = (uint16) pq_getmsgint(&in, sizeof(int16)), scale = (uint16) pq_getmsgint(&in, sizeof(int16));
    bool is_finite = sign < SENT_NAN;

    pq_begintypsend(&out);
    pq_sendint64(&out, count);
    pq_sendint32(&out, ndigits);
    pq_sendint32(&out, is_finite ? weight : 0);
    pq_sendint32(&out, is_finite ? sign : 0);
    pq_sendint32(&out, is_finite ? scale : 0);
    pq_sendbytes(&out, in.data + in.cursor, in.len - in.cursor);
    if (is_of_numerics)
    {
        pq_sendint32(&out, 0); /* the largest scale and its count serve only moving windows */
        pq_sendint64(&out, 0);
        pq_sendint64(&out, sign == SENT_NAN);
        pq_sendint64(&out, sign == SENT_INFINITY);
        pq_sendint64(&out, sign == SENT_MINUS_INFINITY);
    }
    return PointerGetDatum(pq_endtypsend(&out));
}

static Datum
make_state(Oid combiner, Datum sum, int64 count)
{
    if (combiner == F_INT4_AVG_COMBINE)
        return array_state((Datum[]){Int64GetDatum(count), sum}, 2, INT8OID);
    if (combiner == F_FLOAT8_COMBINE) /* avg starts from zero, and has no use for the squares */
        return array_state(
            (Datum[]){Float8GetDatum((double) count), Float8GetDatum(0.0 + DatumGetFloat8(sum)), Float8GetDatum(0)}, 3,
            FLOAT8OID);
    return serialized_state(sum, count, combiner == F_NUMERIC_AVG_COMBINE);
}

void
put_states(List *states, TupleTableSlot *slot)
{
    ListCell *cell;

    foreach(cell, states)
    {
        const List *state = lfirst(cell);
        Datum *sum = &slot->tts_values[linitial_oid(state)];

        if (!slot->tts_isnull[linitial_oid(state)])
            *sum = make_state(lthird_oid(state), *sum, DatumGetInt64(slot->tts_values[lsecond_oid(state)]));
    }
}
