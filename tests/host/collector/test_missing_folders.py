"""The project of a session whose folder is gone."""

import shutil

import pytest

from fleetmem.core.project import identify, surroundings
from fleetmem.host.collector.folders import Folders
from fleetmem.host.collector.scan import Scan
from fleetmem.host.recall import local
from fleetmem.host.settings import Settings
from tests.support.native_notes import checkout, put
from tests.support.repositories import git, repository
from tests.support.stores import ClaudeSession

ORIGIN = "git@git.example.org:lab/app.git"
OTHER = "git@git.example.org:lab/tool.git"


@pytest.fixture
def app(home):
    folder = checkout(home, "app")
    put(folder / ".git/packed-refs", "0 refs/heads/main\n0 refs/remotes/origin/fix/login\n")
    put(folder / ".gitignore", "# builds\n/vendor/\n")
    put(folder / ".gitmodules", '[submodule "lib"]\n\tpath = third/lib\n')
    return folder


def scanned(home, *sessions, **settings):
    """The project of each session, given as its folder and branch. None if it is held back."""
    made = [
        ClaudeSession(home, cwd=cwd).prompt("Hello", gitBranch=branch) for cwd, branch in sessions
    ]
    found = Scan(Settings(**settings), lambda *_: None).sessions()
    projects = {session["id"]: session["project"] for session in found}
    return [projects.get(session.id) for session in made]


@pytest.mark.parametrize(
    ("folder", "branch"),
    [
        ("src/app/packages/old", "deleted-branch"),
        ("src/app/vendor/cache", "main"),
        ("src/app/.claude/worktrees/x/web", "x"),
        ("src/app/.worktrees/feat/x", None),
        ("src/app.worktrees/x", None),
        ("src/app-worktrees/x/web", None),
        ("src/app__worktrees/x", None),
        ("src/app-2", "fix/login"),
        ("src/app-dark-mode", "feat/dark-mode"),
        ("elsewhere/login", "fix/login"),
        (".codex/worktrees/4b78/app/web", None),
        (".cursor/worktrees/app/abc", None),
        ("conductor/workspaces/app/lisbon", "sam/lisbon"),
        ("worktrees/app/x", None),
    ],
)
def test_a_missing_subfolder_or_worktree_is_its_repositorys(home, app, folder, branch):
    assert scanned(home, (home / folder, branch), (app, "main")) == [identify(str(app))] * 2


@pytest.mark.parametrize(
    ("folder", "branch"),
    [
        ("src/app-docs", "main"),
        ("src/app-docs", "rewrite"),
        ("src/tool", "fix/login"),
        ("old/app", "main"),
        ("src/app/vendor/tool", "release-2"),
        ("src/app/third/lib/src", "main"),
        ("src/app/disk/photos", None),
        ("src/git-worktrees/x", None),
        ("notes/old", "main"),
        (".worktrees/x", "x"),
    ],
)
def test_weak_evidence_joins_nothing(home, app, folder, branch, monkeypatch):
    put(home / ".git/HEAD", "ref: refs/heads/main\n")  # dotfiles
    table = put(home / "fstab", f"UUID=1 / ext4\nUUID=2 {app}/disk ext4 noauto\n")
    monkeypatch.setattr(surroundings, "_MOUNT_TABLE", str(table))
    found = scanned(home, (home / folder, branch), (app, "main"), (home, "main"))
    assert found[0] == identify(str(home / folder)) not in found[1:]


def test_a_name_that_two_repositories_have_says_nothing(home, app):
    twin = repository(home / "work/app", OTHER)
    gone, *both = scanned(home, (home / ".cursor/worktrees/app/x", None), (app, ""), (twin, ""))
    assert gone not in both


def test_gits_own_record_counts_until_it_is_pruned_and_then_what_was_seen(home):
    main, tree = repository(home / "src/app", ORIGIN), home / "src/anything"
    git(main, "worktree", "add", "--detach", tree)
    isolated = identify(str(tree), isolate_worktrees=True)
    watching = Folders(isolate_worktrees=False)
    watching.note(str(tree), None, None)
    shutil.rmtree(tree)
    assert Folders(False).project_of(f"{tree}/web") == identify(str(main))
    assert Folders(True).project_of(f"{tree}/web") == isolated
    assert Folders(True).project_of(f"{main}/web") == identify(str(main), isolate_worktrees=True)
    git(main, "worktree", "prune")
    assert Folders(False).project_of(str(tree)) == identify(str(tree))
    watching.save()
    assert local.project_of([f"{tree}/web"], Settings()) == identify(str(main))


@pytest.mark.parametrize("origin", [OTHER, None])
def test_a_clone_that_was_seen_inside_another_stays_apart(home, app, origin):
    inner, folders = repository(app / "tool", origin), Folders(False)
    project = folders.project_of(str(inner))
    folders.save()
    shutil.rmtree(inner)
    assert Folders(False).project_of(f"{inner}/src") == project != identify(str(app))


def test_a_recorded_remote_outweighs_the_place_and_speaks_for_other_sessions(home, app):
    folders, tool = Folders(False), identify("/gone", remote=OTHER)
    assert folders.project_of(f"{app}/x", OTHER) == tool
    assert folders.project_of(f"{app}/x", "https://git.example.org/..git") == identify(str(app))
    folders.note("/gone/checkout.worktrees/x", OTHER, None)
    assert folders.project_of("/gone/checkout/web") == tool


def test_a_repository_that_is_gone_whole_is_one_project(home):
    root = "/Users/sam/Code/app"
    below = ("/web", "/web/src", "/.claude/worktrees/x/web", "/.worktrees/y", "-worktrees/z")
    around = [("/Users/sam", "HEAD"), ("/Users/sam/Code", "HEAD"), (f"{root}-docs", "main")]
    together = [*((root + each, "x") for each in below), (root, "fix"), ("/var/gone/app", "fix")]
    found = scanned(home, *around, *together)
    assert set(found[3:]) == {identify(root)}
    assert len(set(found)) == 4


@pytest.mark.parametrize("excluded", ["app", "login"])
def test_an_exclusion_holds_by_either_name(home, excluded):
    sessions = ("/gone/app/.worktrees/login", "x"), ("/gone/app", "main"), ("/gone/tool", "main")
    found = scanned(home, *sessions, exclude_projects=(excluded,))
    assert found[0] is None
    assert found[2] == identify("/gone/tool")


def test_a_tag_stands(home, app):
    assert scanned(home, (app / "gone", "main"), project="lab") == ["lab"]
