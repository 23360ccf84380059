CFLAGS ?= -O2 -g -Wall -Wextra

redaction.so: redaction.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags holdgate) -shared -fPIC -o $@ $^
