# Builds a libFuzzer program from each fuzz_*.c, with its seeds and a dictionary. scripts/fuzz runs them.
# For llvm-cov, make it afresh with EXTRA_CFLAGS='-fprofile-instr-generate -fcoverage-mapping'.

CC = clang-22
BUILD = ../../build/fuzz
CFLAGS = -std=gnu23 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Werror -Wno-unused-parameter -I../../src -I../unit \
	-fsanitize=address,undefined -fno-sanitize-recover=all -DCHC_POISON_ARENAS $(EXTRA_CFLAGS)

TARGETS = $(patsubst fuzz_%.c,%,$(wildcard fuzz_*.c))
HEADERS = $(wildcard *.h ../unit/*.h ../../src/native/*.h ../../src/levels/*.h)
PRODUCT = $(patsubst ../../src/%.c,$(BUILD)/src/%.o,$(wildcard ../../src/native/*.c ../../src/levels/*.c))
SUPPORT = $(patsubst %,$(BUILD)/test/%.o,harness dremel model support walk)
vpath %.c ../unit

.PHONY: all
.SECONDARY:
all: $(TARGETS:%=$(BUILD)/seeds/%) $(BUILD)/words.dict

# Only the product guides the fuzzer, and has its calls counted. The depth of the stack would vary from run to run.
$(BUILD)/src/%.o: ../../src/%.c $(HEADERS) Makefile
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth -finstrument-functions -c $< -o $@

$(BUILD)/test/%.o: %.c $(HEADERS) Makefile
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -c $< -o $@

$(BUILD)/fuzz_%: $(BUILD)/test/fuzz_%.o $(SUPPORT) $(PRODUCT)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $^ -llz4 -lzstd -o $@

$(BUILD)/seeds/%: $(BUILD)/fuzz_% $(wildcard ../unit/server_*.txt)
	rm -rf $@ $@.new
	mkdir -p $@.new
	cd ../unit && $< --write-seeds=$@.new/
	mv $@.new $@

$(BUILD)/words.dict: words.dict ../../src/native/type.c
	mkdir -p $(@D)
	sed -n 's/^    {\("[A-Za-z0-9]*"\),.*/\1/p' ../../src/native/type.c | cat words.dict - > $@
