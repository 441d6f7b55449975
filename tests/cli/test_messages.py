import errno

import pytest

import bnet
from bnet.cli.messages import in_command_words


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Pass decimal='.' or decimal=','.", "Pass --decimal . or --decimal ,."),
        ("Pass separator=';' or separator='\\t'.", "Pass --separator ';' or --separator tab."),
        ("So pass gaps=['not known'].", "So pass --gaps 'not known'."),
        ("with required=, forbidden= or tiers=.", "with --required, --forbidden or --tier."),
        ("Leave out discretize=False, so", "Leave out --discretize none, so"),
        ("sample_weight must hold numbers", "--weights must hold numbers"),
        ("alpha must be finite", "--alpha must be finite"),
        ("lower samples, or raise memory_limit.", "lower --samples, or raise --memory-limit."),
        ("undecided=True draws", "--undecided draws"),
        ("between(1, 2.5) splits", "1..2.5 splits"),
    ],
)
def test_keywords_become_options(message, expected):
    assert in_command_words(message) == expected


@pytest.mark.parametrize(
    "message",
    [
        "The network's states are 'memory_limit', \"it's seed=\" and 'pass alpha=1'.",
        "No data decides 'a' given target='x', score=1, max_iter=True.",
        "It has some_other_word, or other=.",
    ],
)
def test_the_users_words_are_left_alone(message):
    assert in_command_words(message) == message


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("qury", 2, "Did you mean 'query'"),
        ("query", 2, "Missing argument 'NETWORK'"),
        ("query asia.bif --givn a=b", 2, "--given"),
        ("query asia.bif --memory-limit lots", 2, "not a size"),
        ("sample asia.bif -n 1.5", 2, "not a whole number"),
        ("show '--\x1b[2J\n'", 2, r"\x1b[2J"),
        ("show \udce7\udc93\udc9c.bif", 1, "Cannot read '瓜.bif'"),
        ("show absent.bif", 1, "no such file"),
        ("query asia.bif --memory-limit 0.1k", 1, "102 bytes. Ask about fewer"),
        ("query asia.bif --samples 10", 1, "Add --method sampling."),
        ("sample asia.bif --seed -1", 1, "--seed must be"),
    ],
)
def test_errors_take_one_line(refused, line, status, message):
    assert message in refused(line, status)


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "Interrupted."),
        (OSError(errno.EACCES, "Permission denied", "a.bif"), 1, "Permission denied: 'a.bif'."),
        (MemoryError(), 1, "out of memory"),
        (ZeroDivisionError("two\nlines"), 1, "Unexpected ZeroDivisionError"),
    ],
)
def test_so_do_those_from_outside_the_library(refused, monkeypatch, error, status, message):
    def load(path):
        raise error

    monkeypatch.setattr(bnet, "load", load)
    assert message in refused("show asia.bif", status)


def test_a_traceback_on_request(run, monkeypatch):
    monkeypatch.setenv("BNET_TRACEBACK", "1")
    with pytest.raises(bnet.MissingFile):
        run("show absent.bif")


def test_a_wrong_number_names_its_option(refused):
    assert "--interval is a probability" in refused("query asia.bif lung --interval 90")
    assert "--cost takes NAME=NUMBER" in refused("next asia.bif lung --cost xray=dear", 2)
