import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetmem.core.index import NoteIndex
from fleetmem.core.index.lessons import lessons_for
from fleetmem.core.index.relevance import Reach

LESSONS = """\
- Use `python3 tools/seed.py` instead of `python tools/seed.py`, which fails because that command is not there. ^python
- Use `sudo systemctl restart orchard` instead of `systemctl restart orchard`, which fails because permission is denied. ^sudo
- Use `du -d` instead of `du --max-depth`, which fails because it does not take that option. ^du
- Use `yarn lint` instead of `task yarn lint`, which fails because there is no `task yarn`. ^task
- Use `uv run python app.py` instead of `python3 app.py`, which fails because it does not find what it is to run. ^uv
- Run `yarn build` in packages/press before the orchard tests, because orchard imports a stale bundle otherwise. ^build
- Enable WAL before two workers share a file; otherwise writes raise database is locked. ^wal
- Fetch with `git fetch --unshallow` first, because a shallow clone has no merge base. ^shallow
- When docker-compose.yml gives no such file or directory, read compose.yaml: it was renamed. ^file
- Never commit to main; open a pull request from a worktree. ^name
- Start the API before `yarn e2e` runs Playwright. ^tool
- The linker dies of SIGKILL on the Pi, so build elsewhere. ^signal
- Reboot after updating, or you get "Driver/library version mismatch". ^quoted
- Prune the builder's cache weekly. ^cued
  - cues: no space left on device
"""  # noqa: E501
HERE = "/home/dev/src/orchard/packages/press"
ORCHARD = Reach(project="repo_orchard__0123456789abcdef")


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with NoteIndex(tmp_path_factory.mktemp("memory") / "index.db") as index:
        index.update("Meta/lessons.md", LESSONS)
        index.update("Meta/memory.md", "## Decisions\n- We accept that the database is locked. ^no")
        yield index


def given_for(index, command, error, reach=ORCHARD, **options):
    return [found.item.id for found in lessons_for(index, command, error, reach, **options)]


@pytest.mark.parametrize(
    ("command", "error", "lesson"),
    [
        ("cd /srv/other && python -m http.server", "zsh:1: command not found: python", "python"),
        ("./deploy.sh", "./deploy.sh: line 4: python: command not found", "python"),
        ("ssh nas 'systemctl stop caddy'", "Failed to stop caddy.service: Access denied", "sudo"),
        ("du --max-depth=2 /var | sort", "du: unrecognized option `--max-depth=2'", "du"),
        ("task yarn test 2>&1", "error: unrecognized subcommand 'yarn'", "task"),
        ("python3 other.py", "ModuleNotFoundError: No module named 'httpx'", "uv"),
        ("./import", "a\nb\nc\nd\nsqlite3.OperationalError: database is locked\ne", "wal"),
        ("git diff main...topic", "fatal: main...topic: no merge base", "shallow"),
        (
            "cat a/docker-compose.yml",
            "cat: a/docker-compose.yml: No such file or directory",
            "file",
        ),
        ("podman build .", "Error: writing blob: no space left on device", "cued"),
        ("cargo install just", "error: signal: SIGKILL", "signal"),
        ("nvidia-smi", "Failed to initialize NVML: Driver/library version mismatch", "quoted"),
    ],
)
def test_a_failure_gets_its_lesson_in_any_folder_and_with_other_arguments(
    memory, command, error, lesson
):
    assert given_for(memory, command, error) == [lesson]
    assert given_for(memory, command, error, exclude_ids={lesson}) == []


@pytest.mark.parametrize(
    ("command", "error"),
    [
        (f"cd {HERE} && yarn build", f"{HERE}/bundle.ts(3,1): error TS2304: Cannot find name 'x'."),
        ("yarn test", "(fail) orchard imports a stale bundle\n1 fail\nerror: orchard exited"),
        (f"cat {HERE}/tools/seed.py", f"cat: {HERE}/tools/seed.py: No such file or directory"),
        ("python tools/seed.py", "KeyError: 'name'"),
        ("jq . package.json", "bash: jq: command not found"),
        ("yarn lint", "bash: yarn: command not found"),
        ("systemctl restart orchard", "Job for orchard.service failed because of a timeout."),
        ("python tools/seed.py", "sh: jq: command not found"),
        ("ssh nas systemctl restart orchard", "dev@nas: Permission denied (publickey)."),
        ("du --apparent-size .", "du: unrecognized option `--apparent-size'"),
        ("git merge topic", "CONFLICT (content): Merge conflict in README.md"),
        ("rg -n locked && false", "12:    # the database is locked here"),
        ("wt attach docs", "Error: No agent running in worktree 'docs'"),
        ("git commit -m x", "worktree - hook script failed"),
        ("yarn e2e", "ERR_RUN_FAIL e2e@1.0 test: `playwright test --api`"),
    ],
)
def test_a_shared_folder_program_or_kind_of_error_is_not_enough(memory, command, error):
    assert given_for(memory, command, error) == []


def test_a_projects_lesson_stays_there(index):
    lesson = "## Lessons\n- Enable WAL, or writes raise database is locked. ^wal"
    index.update("Projects/a/memory.md", f"---\nproject_id: a\n---\n{lesson}")
    assert given_for(index, "./run", "database is locked", Reach("a")) == ["wal"]
    assert given_for(index, "./run", "database is locked", Reach("b")) == []


@settings(max_examples=50)
@given(*[st.text(max_size=30) | st.text("du -'\"`$(/:.\n\0\ud800", max_size=20)] * 2)
def test_any_failure_is_answered_with_matches_or_nothing(memory, command, error):
    found = lessons_for(memory, f"du {command}", f"illegal option {error}", Reach())
    assert all(each.shared for each in found)
