# make && make install. Add CHC_NO_LZ4=1 or CHC_NO_ZSTD=1 to build without that library.

MODULE_big = chc_fdw
EXTENSION = chc_fdw
DATA = $(wildcard chc_fdw--*.sql)
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c src/*/*.c))

PG_CPPFLAGS = -Isrc $(if $(CHC_NO_LZ4),-DCHC_NO_LZ4) $(if $(CHC_NO_ZSTD),-DCHC_NO_ZSTD)
PG_CFLAGS = -std=gnu23 -fvisibility=hidden -ftree-vectorize
PG_CFLAGS += -Wextra -Wno-unused-parameter -Wno-declaration-after-statement
SHLIB_LINK = $(if $(CHC_NO_LZ4),,-llz4) $(if $(CHC_NO_ZSTD),,-lzstd) -lssl -lcrypto -lm

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=chc_fdw --encoding=UTF8 --no-locale

# JIT would find nothing to inline, so there is no need for bitcode or for clang.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard src/*/*.h)

# The source archive of the last commit. META.json gives the version, and a test holds the other files to it.
DIST = chc_fdw-$(shell git show HEAD:./META.json | sed -n 's/^  "version": "\(.*\)",$$/\1/p')

.PHONY: dist
dist:
	mkdir -p build
	git archive --prefix=$(DIST)/ --output=build/$(DIST).tar.gz HEAD
	@echo build/$(DIST).tar.gz
