HOLDGATE ?= @PREFIX@/bin/holdgate

test:
	"$(HOLDGATE)" oracle test

.PHONY: test
