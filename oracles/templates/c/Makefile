HOLDGATE ?= @PREFIX@/bin/holdgate
HOLDGATE_CFLAGS ?= $(shell pkg-config --cflags holdgate 2>/dev/null || echo "-I'@PREFIX@/include'")
CFLAGS ?= -O2 -g -Wall -Wextra

@NAME@.so: oracle.c
	$(CC) $(CFLAGS) $(HOLDGATE_CFLAGS) -shared -fPIC -o $@ $^ $(LDLIBS)

test: @NAME@.so
	"$(HOLDGATE)" oracle test

.PHONY: test
