import re

import pytest

from fleetmem.core import routines


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd api && CI=1 go test ./... -run Login 2>&1 | tail -5", {"go test": "Test"}),
        (
            "mise run fmt && mise run test:ci",
            {"mise run fmt": "Format", "mise run test:ci": "Test"},
        ),
        ("timeout 60 .venv/bin/python -m pytest -x a.py", {".venv/bin/python -m pytest": "Test"}),
        (
            "uv run ruff format . ; ruff check",
            {"uv run ruff format": "Format", "ruff check": "Lint"},
        ),
        ("pnpm -s run lint", {"pnpm lint": "Lint"}),
        ("pnpm --filter=web exec tsc --noEmit", {"pnpm --filter web exec tsc": "Lint"}),
        ("make -C test build", {"make -C test build": "Build"}),
        ("make", {"make": "Build"}),
        ("cmake --build out", {"cmake --build": "Build"}),
        ("./scripts/run_tests.sh unit", {"./scripts/run_tests.sh": "Test"}),
        ("./gradlew check", {"./gradlew check": "Lint"}),
        ("rtk test npm test", {"npm test": "Test"}),
        ("docker compose build web", {"docker compose build": "Build"}),
        ("docker compose exec -T web pytest -x", {"docker compose exec -T web pytest": "Test"}),
        (
            "make -j 4 test; mvn -P ci verify",
            {"make -j 4 test": "Test", "mvn -P ci verify": "Lint"},
        ),
        ("./gradlew testDebugUnitTest", {"./gradlew testDebugUnitTest": "Test"}),
        ("./gradlew spotlessApply && npm ci", {"./gradlew spotlessApply": "Format"}),
        ("ansible-playbook a.yml --syntax-check", {"ansible-playbook --syntax-check": "Lint"}),
        ("mkdir build && cd test && grep -r lint . && test -f x", {}),
        ("git commit -m 'make test pass' && gh pr checks", {}),
        ("npm install test && node build.js && pytest --version", {}),
        ("cat > run.sh <<EOF\nmake test\nEOF", {}),
    ],
)
def test_a_routine_is_named_without_its_arguments(command, expected):
    assert {found.name: found.purpose for found in routines.in_command(command)} == expected


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("molecule test -s default", "molecule test -s default"),
        ("cd backend && go test ./...", "cd backend && go test ./..."),
        ("cd /home/dev/lab && go test ./...", "go test ./..."),
    ],
)
def test_its_line_keeps_what_it_needs_to_run_in_any_checkout(command, line):
    assert [found.line for found in routines.in_command(command)] == [line]


def test_the_quick_look_finds_each_sign_and_nothing_else():
    plain = re.compile("|".join(map(re.escape, routines._SIGNS)))
    for sign in routines._SIGNS:
        for text in (f"x{sign}x", sign[1:], sign[:-1]):
            assert bool(routines._MAY_HAVE_ONE.search(text)) == bool(plain.search(text)), text
