# Builds the unit tests of src/native and src/levels under sanitizers, with and without each compression library, and runs them.

SOURCES = $(wildcard *.c ../../src/native/*.c ../../src/levels/*.c)
HEADERS = $(wildcard *.h ../../src/native/*.h ../../src/levels/*.h)
BUILD = ../../build/unit
CFLAGS = -std=gnu23 -O1 -g -Wall -Wextra -Werror -Wno-unused-parameter -I../../src \
	-fsanitize=address,undefined -fno-sanitize-recover=all -DCHC_POISON_ARENAS

VARIANTS = full no_lz4 no_zstd neither
FLAGS_full = -llz4 -lzstd
FLAGS_no_lz4 = -DCHC_NO_LZ4 -lzstd
FLAGS_no_zstd = -DCHC_NO_ZSTD -llz4
FLAGS_neither = -DCHC_NO_LZ4 -DCHC_NO_ZSTD

.PHONY: all
all: $(VARIANTS:%=run-%)

run-%: $(BUILD)/%
	$<

.PRECIOUS: $(BUILD)/%
$(BUILD)/%: $(SOURCES) $(HEADERS) Makefile
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) $(SOURCES) $(FLAGS_$*) -o $@
