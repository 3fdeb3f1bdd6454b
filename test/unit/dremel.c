/*
 * dremel.c: the naive shredder.
 */
#include "dremel.h"

#include "check.h"
#include "support.h"

#define MAX_DEPTH 5

/* What is being written for one node of the type. */
typedef struct Writer
{
    const chc_type *type;
    size_t first_leaf, end_leaf;
    size_t nrows;
    chc_output bytes;
    struct Writer *children;
} Writer;

typedef struct Position
{
    Sample *sample;
    bool with_junk;
    bool is_hidden; /* under a NULL */
    Entry entry;    /* the levels so far */
    uint8_t depth;  /* of lists */
} Position;

static void
put_text(chc_output *out, const char *text)
{
    chc_put(out, text, strlen(text));
}

static void
put_random_type(chc_output *name, int depth, bool may_be_nullable)
{
    static const char *const families[] = {"Array(", "Array(", "Tuple(", "Tuple(", "Map(", "Nullable(", "Nullable("};
    size_t pick = random_below(CHC_LENGTHOF(families) - (may_be_nullable ? 0 : 2));
    char family = *families[pick];

    if (depth == MAX_DEPTH || random_below(6) == 0)
    {
        put_text(name, "UInt8");
        return;
    }
    put_text(name, families[pick]);
    for (uint64_t more = family == 'T' ? 1 + random_below(3) : family == 'M' ? 2 : 1; more > 0; more--)
    {
        put_random_type(name, depth + 1, family != 'N');
        put_text(name, more > 1 ? ", " : ")");
    }
}

static void
open_writer(Writer *writer, const chc_type *type, Sample *sample, chc_arena *arena)
{
    *writer = (Writer){.type = type, .first_leaf = sample->nleaves, .bytes = new_output()};
    writer->children = chc_arena_alloc(arena, type->nchildren, sizeof(Writer), &err);
    for (size_t i = 0; i < type->nchildren; i++)
        open_writer(&writer->children[i], &type->children[i], sample, arena);
    if (type->nchildren == 0)
    {
        sample->selected[sample->nleaves] = random_below(3) > 0;
        sample->entries[sample->nleaves++] = new_output();
    }
    writer->end_leaf = sample->nleaves;
}

static void
close_writer(Writer *writer, chc_output *wire)
{
    chc_put(wire, writer->bytes.chunk->data, writer->bytes.len);
    chc_output_free(&writer->bytes);
    for (size_t i = 0; i < writer->type->nchildren; i++)
        close_writer(&writer->children[i], wire);
}

void
put_token(chc_output *text, char letter, size_t number)
{
    chc_put(text, &letter, 1);
    chc_put_varint(text, number);
}

static void
add_token(const Writer *writer, Position at, char letter, size_t number)
{
    bool is_selected = false;

    for (size_t i = writer->first_leaf; i < writer->end_leaf; i++)
        is_selected |= at.sample->selected[i];
    if (is_selected && !at.is_hidden)
        put_token(&at.sample->text, letter, number);
}

static void
add_entries(const Writer *writer, Position at)
{
    for (size_t i = writer->first_leaf; i < writer->end_leaf && !at.is_hidden; i++)
        chc_put(&at.sample->entries[i], &at.entry, sizeof(Entry));
}

static void write_value(Writer *writer, Position at);

static void
write_list(Writer *writer, Position at)
{
    size_t length = at.is_hidden && !at.with_junk ? 0 : random_below(4);

    if (length == 0)
        add_entries(writer, at);
    at.entry.definition++;
    at.depth++;
    for (size_t i = 0; i < length; i++, at.entry.repetition = at.depth)
        write_value(writer->children, at);
    put_u64(&writer->bytes, writer->children->nrows);
    add_token(writer, at, 'L', length);
}

static void
write_nullable(Writer *writer, Position at)
{
    bool is_null = (at.is_hidden && !at.with_junk) || random_below(3) == 0;

    chc_put(&writer->bytes, &is_null, 1);
    if (is_null)
    {
        add_entries(writer, at);
        add_token(writer, at, 'N', 0);
        at.is_hidden = true;
    }
    at.entry.definition++;
    write_value(writer->children, at);
}

static void
write_value(Writer *writer, Position at)
{
    writer->nrows++;
    if (writer->type->kind == CHC_ARRAY || writer->type->kind == CHC_MAP)
        write_list(writer, at);
    else if (writer->type->kind == CHC_NULLABLE)
        write_nullable(writer, at);
    else if (writer->type->kind == CHC_TUPLE)
    {
        for (size_t i = 0; i < writer->type->nchildren; i++)
            write_value(&writer->children[i], at);
        add_token(writer, at, 'G', 0);
    }
    else
    {
        at.entry.value = (uint8_t) (1 + random_below(255));
        chc_put(&writer->bytes, &at.entry.value, 1);
        add_entries(writer, at);
        add_token(writer, at, 'V', at.entry.value);
    }
}

void
make_sample(Sample *sample, size_t nrecords, bool with_junk, chc_arena *arena)
{
    chc_output name = new_output();
    Writer root;

    put_random_type(&name, 0, true);
    CHECK(chc_parse_type((chc_bytes){(char *) name.chunk->data, name.len}, arena, &sample->type, &err) == CHC_OK);
    chc_output_free(&name);
    sample->nleaves = 0;
    sample->text = new_output();
    sample->wire = new_output();
    open_writer(&root, &sample->type, sample, arena);
    sample->selected[random_below(sample->nleaves)] = true;
    for (size_t record = 0; record < nrecords; record++)
    {
        write_value(&root, (Position){.sample = sample, .with_junk = with_junk, .entry.record = (uint8_t) record});
        put_token(&sample->text, 'R', 0);
    }
    close_writer(&root, &sample->wire);
}

void
free_sample(Sample *sample)
{
    for (size_t i = 0; i < sample->nleaves; i++)
        chc_output_free(&sample->entries[i]);
    chc_output_free(&sample->text);
    chc_output_free(&sample->wire);
}
