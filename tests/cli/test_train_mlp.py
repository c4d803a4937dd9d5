import pytest

from support.processes import refusal, run_hotlap

CHECK = ("train", "mlp", "--check-gradients")


@pytest.mark.parametrize(
    ("option", "value", "reason"),
    [("--hidden", "1025", "1024"), ("--bucket-edges", "none0.3", "valid number")],
)
def test_a_bad_hyperparameter_is_refused_by_its_option(option, value, reason):
    said = refusal(*CHECK, option, value)
    assert option in said and reason in said


def test_no_bucket_edges_are_written_as_none():
    done = run_hotlap(*CHECK, "--bucket-edges", "none")
    assert done.returncode == 0 and "All gradients agree" in done.stderr
