import pickle

import pytest

from schemasim.errors import InputError, run_command, unknown


def test_an_error_keeps_its_place_between_processes():
    error = pickle.loads(pickle.dumps(InputError("why", "f", 3)))
    assert (str(error), error.line) == ("f:3: why", 3)


def test_unknown_suggests_and_lists():
    assert unknown("model", "lsmt", ["rnn", "lstm"]) == (
        "unknown model 'lsmt' (did you mean lstm?); choose from rnn, lstm"
    )
    assert len(unknown("model", "x" * 10_000, range(10_000))) < 400


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("why"), 2, "error: why\n"),
        (PermissionError(13, "Permission denied", "f"), 2, "error: f: Permission denied\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_expected_failures_give_a_status_and_no_traceback(capsys, error, status, message):
    def command():
        raise error

    assert run_command(command) == status
    assert capsys.readouterr().err == message


def test_a_bug_is_not_hidden():
    with pytest.raises(ZeroDivisionError):
        run_command(lambda: 1 // 0)
