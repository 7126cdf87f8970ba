#include "tests/service/desk.h"

Scenario(policy, a_charge_across_midnight_is_in_one_window)
{
    desk_set_clock("2027-01-13T23:59:59Z");
    must("create p max_cost=5 period=day");
    must("record p cost=0.5");
    const char *hold = granted("reserve p cost=4");
    desk_wait(2 * SECOND);
    expect_cost("p", "0/4/0");
    must("reconcile %s cost=1", hold);
    expect_cost("p", "1/0/0");
    desk_wait(DAY);
    expect_cost("p", "0/0/0");
}

Scenario(policy, a_month_is_the_calendars)
{
    desk_set_clock("2027-01-31T15:43:00Z");
    must("create p max_cost=1 period=month");
    cr_assert_eq(refused(EXHAUSTED, "reserve p cost=2")->refusal->resets_at,
                 time_of("2027-02-01T00:00:00Z"));
    desk_set_clock("2027-02-01T00:00:00Z");
    cr_assert_eq(must("status p")->pots[0]->resets_at, time_of("2027-03-01T00:00:00Z"));
}

Scenario(policy, a_day_is_the_time_zones)
{
    desk_set_clock("2027-03-28T12:00:00Z");
    const Allot__Pot *pot = must("create p period=day timezone=Europe/Amsterdam")->pots[0];
    cr_assert_eq(pot->window_started_at, time_of("2027-03-28T00:00:00+01"));
    cr_assert_eq(pot->resets_at - pot->window_started_at, 23 * HOUR);
    refused(INVALID, "set p timezone=Europe/Amsterdan");
    refused(INVALID, "set p timezone=ABC1");
    refused(INVALID, "set p timezone=Europe");
    refused(INVALID, "create q timezone=Europe/Amsterdam");
}

Scenario(policy, neither_the_clock_nor_a_new_calendar_clears_spend)
{
    must("create p max_cost=5 period=day");
    must("record p cost=5");
    desk_set_clock("2027-01-01T10:00:00Z");
    desk_restart(0);
    expect_cost("p", "5/0/0");
    must("set p timezone=Asia/Tokyo");
    desk_set_clock("2027-01-13T10:00:00Z");
    expect_cost("p", "5/0/0");
    must("set p period=hour");
    must("set p period=none");
    must("set p period=month");
    desk_wait(DAY);
    expect_cost("p", "5/0/0");
}

Scenario(policy, a_refund_goes_only_to_the_window_that_paid)
{
    must("create all kind=cap");
    must("create all/day max_cost=5 period=day");
    must("create all/day/job max_cost=4");
    const char *hold = granted("record all/day/job cost=3");
    desk_wait(DAY);
    must("adjust %s cost=3.5", hold);
    expect_cost("all/day", "0.5/0/0.5");
    must("adjust %s cost=1", hold);
    expect_cost("all", "1/0/1");
    expect_cost("all/day", "0/0/1");
    expect_cost("all/day/job", "3/0/0");
}

Scenario(policy, a_target_warns_each_time_and_fires_once_a_window)
{
    must("create p max_cost=10 period=day");
    cr_assert_eq(must("reserve p cost=7.99 ttl=1s")->n_warnings, 0);
    cr_assert_eq(must("reserve p cost=0.01 ttl=1s")->n_warnings, 1);
    desk_restart(0);
    cr_assert_eq(must("reserve p cost=0.01 ttl=1s")->n_warnings, 1);
    desk_wait(SECOND);
    cr_assert_eq(ENTRIES(TARGET_CROSSED), 1);
    desk_wait(DAY);
    must("reserve p cost=9");
    cr_assert_eq(ENTRIES(TARGET_CROSSED), 2);
}

Scenario(policy, an_approval_lasts_for_its_window_and_never_passes_the_hard_limit)
{
    must("create p max_cost=10 soft_cost=5 period=day");
    cr_assert_str_eq(refused(NEEDS_APPROVAL, "reserve p cost=6")->refusal->remedy,
                     "allot approve p --cost 7.5");
    refused(EXHAUSTED, "reserve p cost=11");
    must("approve p cost=7");
    desk_restart(0);
    must("reconcile %s", granted("reserve p cost=6"));
    refused(NEEDS_APPROVAL, "reserve p cost=2");
    must("approve p");
    must("reconcile %s", granted("reserve p cost=2"));
    refused(EXHAUSTED, "reserve p cost=3");
    desk_wait(DAY);
    refused(NEEDS_APPROVAL, "reserve p cost=6");
}

Scenario(policy, needing_approval_wins_over_busy)
{
    must("create p max_cost=10 soft_cost=9");
    must("reserve p cost=8");
    refused(NEEDS_APPROVAL, "reserve p cost=3");
}

Scenario(policy, retries_are_counted_by_class_at_every_level)
{
    must("create p retry_limits.timeout=2 max_retries=5");
    must("create p/c");
    refused(EXHAUSTED, "reserve p/c retry=other");
    const Allot__Reply *first = must("reserve p/c retry=timeout");
    cr_assert_eq(first->retries_left, 1);
    const char *second = granted("reserve p/c retry=timeout");
    desk_restart(0);
    refused(BUSY, "reserve p/c retry=timeout");
    must("release %s", second);
    must("reconcile %s", id_text(first->hold->id));
    must("reconcile %s", granted("reserve p/c retry=timeout"));
    must("set p retry_limits=none");
    must("set p retry_limits.timeout=2");
    cr_assert_str_eq(refused(EXHAUSTED, "reserve p/c retry=timeout")->refusal->limit,
                     "retry_limits.timeout");
    cr_assert_str_eq(balance_of("p", "retries"), "2/0/0");
}

Scenario(policy, a_waiter_holds_back_only_those_who_would_take_its_money)
{
    must("create p max_cost=10");
    must("create p/own max_cost=2");
    const char *hold = granted("reserve p cost=5");
    Allot__Request *large = request_of("reserve p cost=6 wait=1m");
    cr_assert_null(desk_send(large));
    cr_assert_eq(refused(BUSY, "reserve p cost=1")->refusal->reason,
                 ALLOT__REFUSAL__REASON__QUEUED);
    must("reserve p tool_calls=1");
    must("reserve p/own cost=2");
    must("reconcile %s cost=1", hold);
    expect(OK, desk_reply_to(large));
    must("reserve p cost=1");
}

Scenario(policy, a_waiter_leaves_when_waiting_cannot_help_or_its_time_is_up_or_it_hangs_up)
{
    must("create p max_cost=10");
    const char *hold = granted("reserve p cost=9");
    Allot__Request *hopeless = request_of("reserve p cost=8 wait=1h");
    Allot__Request *brief = request_of("reserve p cost=2 wait=5s");
    desk_send(hopeless);
    desk_send(brief);
    desk_wait(5 * SECOND);
    expect(BUSY, desk_reply_to(brief));
    must("record p cost=3");
    expect(EXHAUSTED, desk_reply_to(hopeless));
    cr_assert_null(ask("reserve p cost=2 wait=1h"));
    desk_hang_up();
    must("release %s", hold);
    expect_cost("p", "3/0/0");
}

Scenario(policy, a_long_queue_is_served_in_order)
{
    must("create p max_cost=1");
    const char *hold = granted("reserve p cost=1");
    Allot__Request *waiters[100];
    for (int i = 0; i < 100; i++)
        cr_assert_null(desk_send(waiters[i] = request_of("reserve p cost=1 wait=1h")));
    for (int i = 0; i < 100; i++) {
        must("release %s", hold);
        hold = id_text(expect(OK, desk_reply_to(waiters[i]))->hold->id);
    }
}

/* Each asks for a little more than the one before, and no two fit together. */
static void queue_up(const char *pot, Allot__Request **waiters, int count)
{
    for (int i = 0; i < count; i++) {
        must("create %s/%d", pot, i);
        waiters[i] = request_of("reserve %s/%d cost=0.6%02d wait=1h", pot, i, i);
        cr_assert_null(desk_send(waiters[i]));
    }
}

Scenario(policy, a_long_queue_of_unlike_requests_keeps_its_order_and_holds_up_no_other_pot)
{
    must("create p max_cost=1");
    must("create q max_cost=1");
    const char *hold = granted("reserve p cost=1"), *other_hold = granted("reserve q cost=1");
    Allot__Request *waiters[100], *other;
    queue_up("p", waiters, 100);
    queue_up("q", &other, 1);
    for (int i = 0; i < 100; i++) {
        must("release %s", hold);
        hold = id_text(expect(OK, desk_reply_to(waiters[i]))->hold->id);
        if (i == 99)
            break;
        cr_assert_null(desk_reply_to(waiters[i + 1]));
        cr_assert_eq(refused(BUSY, "reserve p cost=0.01")->refusal->reason,
                     ALLOT__REFUSAL__REASON__QUEUED);
        if (i == 5) {
            must("release %s", other_hold);
            expect(OK, desk_reply_to(other));
        }
    }
}

Scenario(policy, one_far_back_in_a_long_queue_soon_learns_that_waiting_cannot_help)
{
    must("create p max_cost=1");
    granted("reserve p cost=0.5");
    Allot__Request *waiters[100];
    queue_up("p", waiters, 100);
    must("record p cost=0.001");
    must("record p cost=0.349");
    desk_wait(20);
    for (int i = 0; i < 100; i++) {
        if (i > 50)
            expect(EXHAUSTED, desk_reply_to(waiters[i]));
        else
            cr_assert_null(desk_reply_to(waiters[i]));
    }
}

Scenario(policy, one_far_back_in_a_long_queue_is_served_at_once_from_its_own_allocation)
{
    must("create p max_cost=2");
    must("create p/own max_cost=1");
    const char *own_hold = granted("reserve p/own cost=1");
    granted("reserve p cost=1");
    Allot__Request *waiters[100], *own = request_of("reserve p/own cost=1 wait=1h");
    queue_up("p", waiters, 100);
    cr_assert_null(desk_send(own));
    must("record p tokens=1");
    must("release %s", own_hold);
    expect(OK, desk_reply_to(own));
    cr_assert_null(desk_reply_to(waiters[0]));
}

Scenario(policy, one_far_back_in_a_long_queue_shares_the_hold_of_its_key_at_once)
{
    must("create p max_cost=1");
    const char *hold = granted("reserve p cost=1");
    Allot__Request *first = request_of("reserve p cost=0.6 key=k wait=1h"), *waiters[50];
    Allot__Request *twin = request_of("reserve p cost=0.6 key=k wait=1h");
    cr_assert_null(desk_send(first));
    queue_up("p", waiters, 50);
    cr_assert_null(desk_send(twin));
    desk_wait(SECOND);
    must("release %s", hold);
    cr_assert_eq(expect(OK, desk_reply_to(twin))->hold->id,
                 expect(OK, desk_reply_to(first))->hold->id);
}

Scenario(policy, one_far_back_in_a_long_queue_holds_back_those_who_would_take_what_it_comes_to_lack)
{
    must("create p max_cost=1");
    must("create p/w max_tokens=100");
    granted("reserve p cost=1");
    Allot__Request *waiters[50];
    queue_up("p", waiters, 50);
    cr_assert_null(ask("reserve p/w cost=0.5 tokens=60 wait=1h"));
    desk_wait(SECOND);
    granted("reserve p/w tokens=50");
    refused(BUSY, "reserve p/w tokens=40");
}

Scenario(policy, one_far_back_in_a_long_queue_leaves_when_its_time_is_up)
{
    must("create p max_cost=1");
    granted("reserve p cost=1");
    Allot__Request *waiters[50], *hasty = request_of("reserve p cost=0.5 wait=1005ms");
    queue_up("p", waiters, 50);
    cr_assert_null(desk_send(hasty));
    desk_wait(SECOND);
    desk_wait(5);
    expect(BUSY, desk_reply_to(hasty));
}

Scenario(policy, in_a_short_queue_each_learns_at_once_that_waiting_cannot_help)
{
    must("create p max_cost=1");
    granted("reserve p cost=0.5");
    Allot__Request *waiters[3];
    queue_up("p", waiters, 3);
    must("record p cost=0.001");
    must("record p cost=0.398");
    cr_assert_null(desk_reply_to(waiters[1]));
    expect(EXHAUSTED, desk_reply_to(waiters[2]));
}

Scenario(policy, a_reload_changes_only_what_changed_in_the_file)
{
    cr_assert_null(desk_configure(
        "pots: {p: {max_cost: 10, max_calls: 5, max_runs: 1}, gone: {max_cost: 1}}"));
    must("record p cost=7");
    must("set p max_calls=50");
    desk_restart(0);
    cr_assert_null(desk_configure("pots: {p: {max_cost: 20, max_calls: 5}}"));
    cr_assert_str_eq(refused(EXHAUSTED, "reserve p cost=13.01")->refusal->config_path,
                     "pots.p.max_cost");
    cr_assert_null(refused(EXHAUSTED, "reserve p calls=51")->refusal->config_path);
    must("reserve p cost=13 calls=50 runs=2");
    refused(EXHAUSTED, "reserve gone cost=2");
}

Scenario(policy, a_run_file_cannot_replace_the_configuration)
{
    cr_assert_null(desk_configure("pots: {p: {max_cost: 10}}"));
    desk_restart(0);
    refused(CONFLICT, "apply p max_calls=5");
    refused(EXHAUSTED, "reserve p cost=11");
    must("apply p/run max_calls=5");
}

Scenario(policy, the_configuration_removes_no_limit_that_it_did_not_set)
{
    must("apply p max_calls=5");
    cr_assert_null(desk_configure("pots: {p: {max_cost: 10}}"));
    refused(EXHAUSTED, "reserve p calls=6");
    refused(EXHAUSTED, "reserve p cost=11");
}

Scenario(policy, prices_alone_find_that_their_run_is_closed)
{
    must("create p");
    must("close p");
    Allot__Request *apply = request_of("apply p");
    apply->apply->n_pots = 0;
    expect(CONFLICT, desk_send(apply));
}

Scenario(policy, a_waiter_that_is_served_holds_back_no_file)
{
    must("create p max_cost=1");
    const char *hold = granted("reserve p cost=1");
    Allot__Request *waiter = request_of("reserve p cost=0.5 wait=1m");
    cr_assert_null(desk_send(waiter));
    expect(OK, desk_pipe(request_of("release %s", hold)));
    expect(OK, desk_pipe(request_of("apply p/run max_cost=0.5")));
    desk_wait(0);
    expect_cost("p", "0/0.5/0.5");
}

Scenario(policy, an_operators_soft_limit_ends_a_tokens_approval_past_it)
{
    must("create p");
    const char *token = must("issue_token p")->tokens[0]->secret;
    desk_become(token);
    must("create p/c soft_cost=1");
    must("approve p/c");
    desk_become(NULL);
    must("set p/c soft_cost=1");
    refused(NEEDS_APPROVAL, "reserve p/c cost=2");
    must("approve p/c");
    must("set p/c soft_cost=1");
    must("reserve p/c cost=2");
}

Scenario(policy, a_file_that_does_not_fit_changes_nothing)
{
    const char *error =
        desk_configure("dimensions: [gpu]\npots:\n  p:\n    max_cost: 1\n    pots:\n"
                       "      a: {max_cost: 0.6}\n      b: {max_cost: 0.6}\n");
    cr_assert(strstr(error, "allot.yaml:7: "), "%s", error);
    cr_assert_eq(ENTRIES(POT_CREATED) + ENTRIES(DIMENSION_DECLARED), 0);
}

Scenario(policy, a_file_may_state_things_in_any_order)
{
    const char *format = "pots: {p: {max_cost: 1, budgets: [p/shared], pots: "
                         "{a: {max_cost: %s}, b: {max_cost: %s}, shared: {kind: cap}}}}";
    g_autofree char *before = g_strdup_printf(format, "0.4", "0.6");
    g_autofree char *after = g_strdup_printf(format, "0.6", "0.4");
    cr_assert_null(desk_configure(before));
    cr_assert_null(desk_configure(after));
    must("reserve p/a cost=0.6");
    expect_cost("p/shared", "0/0.6/0");
}
