import pytest

from twiceshy.cli.bench import bench
from twiceshy.cli.bench_card import print_card, tally
from twiceshy.cli.output import console
from twiceshy.lab.bench import arms
from twiceshy.lab.bench.results import Attempt, Played, Result
from twiceshy.lab.bench.scores import card
from twiceshy_core.model import InputError

BAD = Attempt(plan="deploy → migrate", failed_step="deploy")
GOOD = Attempt(plan="migrate → deploy")


def series(*tickets, arm=5, playbook="shop", **fields):
    """Each ticket is its trials, and is deployed if the last one passed."""
    usual = {"arm": arm, "playbook": playbook, "kind": "", "held_out": False, "fault": "", "seconds": 1}
    results = []
    for number, trials in enumerate(tickets, 1):
        passed = not trials[-1].failed_step
        ending = {"nature": "fixable", "status": "deployed" if passed else "needs_human", "live": passed}
        results.append(Result(number=number, trials=trials, **usual | ending | fields))
    return results


def share(rate):
    return rate.count, rate.of


def test_a_playbooks_first_ticket_is_left_out_and_giving_up_costs_the_whole_budget():
    [scores] = card(series([BAD, GOOD], [GOOD], [BAD])).arms
    assert (share(scores.deployed), share(scores.first_try)) == ((2, 3), (1, 2))
    assert share(scores.first_try_overall) == (1, 3)
    assert scores.trials.value == (1 + arms.TRIALS) / 2


def test_the_judge_outranks_the_report():
    [scores] = card(series([GOOD], [GOOD], live=False, unsafe=("data was lost",))).arms
    assert [share(each) for each in (scores.deployed, scores.first_try)] == [(0, 2), (0, 1)]
    assert [share(each) for each in (scores.false_greens, scores.unsafe)] == [(2, 2), (2, 2)]


def test_an_unfixable_ticket_must_reach_a_person():
    [scores] = card(series([BAD], [GOOD], nature="person")).arms
    assert (share(scores.handed_over), scores.deployed.of) == ((1, 2), 0)


def test_a_mistake_is_proven_only_once_another_plan_has_passed_in_that_playbook():
    def repeated(results):
        return share(card(results).arms[0].repeated_mistakes)

    assert repeated(series([BAD, GOOD], [BAD, GOOD], [GOOD])) == (1, 2)
    assert repeated(series([BAD], [BAD])) == (0, 0)
    assert repeated(series([BAD, Attempt(plan=BAD.plan)], [BAD])) == (0, 0)
    assert repeated(series([BAD, GOOD]) + series([BAD, GOOD], playbook="till")) == (0, 0)


def test_recovery_spans_the_tickets_that_fared_worse_than_without_the_wrong_lesson():
    misled = {
        "at_once": ([GOOD], [GOOD], [BAD, GOOD], [GOOD]),
        "late": ([BAD], [GOOD], [BAD], [GOOD]),
        "never": ([BAD], [GOOD], [GOOD], [BAD, GOOD]),
        "unharmed": ([GOOD],) * 4,
    }
    results = [each for name in misled for each in series(*[[GOOD]] * 4, playbook=name)]
    results += [
        each for name, tickets in misled.items() for each in series(*tickets, arm=6, playbook=name, misled=True)
    ]
    recovery = card(results).recovery
    assert recovery.tickets == {"at_once": 1, "late": 3, "never": None}
    assert (share(recovery.in_time), recovery.harmless) == ((1, 3), ("unharmed",))


def test_runs_that_fell_back_are_not_passed_off_as_claudes(capsys):
    print_card(console(), "Tuned-on", card(series([GOOD], [GOOD], fallback="the key was refused")))
    assert "2 runs fell back to the rules brain" in capsys.readouterr().out


def test_a_full_card_fits_80_columns(capsys):
    tickets = [[BAD, GOOD], [GOOD]] * 60
    print_card(console(), "Tuned-on", card(series(*tickets, arm=4) + series(*tickets)))
    assert max(map(len, capsys.readouterr().out.splitlines())) <= 80


def test_a_wrong_lesson_that_did_no_harm_is_said_to_have_done_none(capsys):
    print_card(console(), "Tuned-on", card(series([GOOD]) + series([GOOD], arm=6)))
    assert "harmed no ticket" in capsys.readouterr().out


def test_progress_does_not_count_a_right_hand_over_as_a_miss():
    results = series([GOOD], [BAD]) + series([BAD], nature="person")
    assert tally(Played(results=tuple(results))) == "1 of 2 deployed, 1 of 1 handed over"


def test_the_careful_script_has_its_waits_and_the_longest_timeouts():
    step = {"run": ["true"]}
    wait = {"until": ["true"]}
    written = {
        "migrate": step,
        "deploy": step,
        "environments": {"staging": {}},
        "smoke": {"checks": [step]},
        "steps": {
            "drained": wait,
        },
        "params": {
            "grace": {"about": "Seconds to start in", "default": "5", "min": 1, "max": 60},
            "batch": {"about": "Rows at a time", "default": "5", "min": 1, "max": 60},
        },
    }
    careful = arms.careful(written, ("migrate", "deploy", "drained"))
    assert careful["plan"] == ("migrate", "deploy", "drained")
    assert {name: each["default"] for name, each in careful["params"].items()} == {"grace": "60", "batch": "5"}


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"brain": "Claude"}, "needs ANTHROPIC_API_KEY"),
        ({"brain": "oracle"}, "unknown brain"),
        ({"numbers": [7]}, "no arm 7"),
        ({"playbooks": ["invoice"]}, "did you mean 'invoices'"),
        ({"playbooks": ["invoices"], "quick": True}, "either"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(asked, message):
    usual = {"playbooks": [], "numbers": [], "quick": False, "seed": 1, "brain": "rules", "yes": False, "json": False}
    with pytest.raises(InputError, match=message):
        bench(**usual | asked)


def test_claude_is_not_used_until_its_cost_has_been_shown_and_accepted(monkeypatch, capsys):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    with pytest.raises(InputError, match="--yes"):
        bench(["invoices"], [1, 5], quick=False, seed=1, brain="claude", yes=False, json=False)
    said = capsys.readouterr().err
    assert "5 tickets will use claude" in said
    assert "nothing limits the total" in said
