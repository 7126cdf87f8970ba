/* Jobs whose cost depends on how much a ledger holds, each timed small and a hundred times as
 * large. */
#pragma once

/* Prints a Markdown table. */
void chores_run(void);
