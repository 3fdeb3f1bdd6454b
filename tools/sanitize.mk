# Adds ASan and UBSan to the extension's Makefile. tools/postgres.py has make read both, in a folder under build/.

GUARDED = palloc palloc0 palloc_extended MemoryContextAlloc MemoryContextAllocZero MemoryContextAllocHuge \
	MemoryContextAllocExtended

override CFLAGS += -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all
override SHLIB_LINK += guarded_palloc.o $(GUARDED:%=-Wl,--wrap=%)

$(shlib): guarded_palloc.o

guarded_palloc.o: ../../tools/guarded_palloc.c
	$(COMPILE.c) -fPIC -o $@ $<
