import pytest

from deploy.rollout.logins import policy_for_unknown_key


@pytest.mark.parametrize(
    ("chosen", "in_a_real_run", "in_a_dry_run"),
    [
        (None, "accept-new", "no"),
        ("accept-new", "accept-new", "no"),
        ("yes", "yes", "yes"),
        ("Yes", "yes", "yes"),
        ("true", "yes", "yes"),
        ("ask", "ask", "yes"),
        ("off", "no", "no"),
    ],
)
def test_a_dry_run_never_gets_a_policy_that_records_a_key(chosen, in_a_real_run, in_a_dry_run):
    assert policy_for_unknown_key(chosen, is_dry=False) == in_a_real_run
    assert policy_for_unknown_key(chosen, is_dry=True) == in_a_dry_run
