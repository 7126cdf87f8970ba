# allot-bench, and `make bench`, which compares allot with Redis, SQLite and PostgreSQL.
# SCENARIO=name runs one scenario, and ARGS passes options: see docs/performance.md.
.PHONY: bench

RACE_OBJECTS := $(call objects,bench/ledger/race.c bench/ledger/entrant.c)
RACE_LIBS = $(CLIENT_LIBS) $(call libs,glib-2.0)

all: $(BUILD)/bin/allot-bench
$(BUILD)/bin/allot-bench: $(call objects,bench/ledger/main.c) $(RACE_OBJECTS) $(CLIENT) $(PROTO)
	$(LINK) $(RACE_LIBS)

$(call objects,bench/compare/postgres.c) tidy/bench/compare/postgres.c: \
    ALL_CPPFLAGS += \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I libpq))
$(BUILD)/bin/allot-compare: $(call objects,$(call sources,bench/compare) server/store/disk.c) \
    $(RACE_OBJECTS) $(CLIENT) $(PROTO)
	$(LINK) $(RACE_LIBS) $(call libs,hiredis sqlite3 libpq)

bench:
	@scripts/install-packages build bench >&2
	@$(MAKE) $(JOBS) all $(BUILD)/bin/allot-compare >&2
	@$(BUILD)/bin/allot-compare $(ARGS) $(SCENARIO)
