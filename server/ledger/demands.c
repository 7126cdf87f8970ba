#include "server/ledger/demands.h"

void demands_of_claim(struct demands *demands, const struct claim *claim)
{
    demands->count = 0;
    FOR_EACH_DIMENSION (d, amounts_above_zero(claim->amounts)) {
        bool uncovered = true;
        for (size_t i = 0; i < claim->reach->count; i++) {
            const struct pot *pot = claim->reach->pots[i];
            const struct meter *meter = pot_read(pot, d);
            if (meter->limit == NO_LIMIT)
                continue;
            if (demands->count == DEMANDS_MAX) {
                demands->count = 0;
                return;
            }
            demands->items[demands->count++] =
                (struct demand){pot->id, claim->amounts->values[d], d, uncovered};
            uncovered &= !pot_sets_aside(pot, meter);
        }
    }
}

bool demands_must_wait(const struct demands *demands, const struct ledger *ledger)
{
    bool queued = false;
    for (const struct demand *at = demands->items; at < demands->items + demands->count; at++) {
        const struct pot *pot = ledger_pot_by_id(ledger, at->pot);
        if (pot && pot->wanted & ONLY(at->dimension))
            queued |= at->uncovered;
        else if (!pot || at->amount > meter_remaining(pot_read(pot, at->dimension)))
            return false;
    }
    return queued;
}
