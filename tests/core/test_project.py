import hashlib
import os
import re
import shutil
import subprocess
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleetmem.core.project import display_name, identify, layouts
from tests.support.repositories import git, repository

GONE = "/no/such/folder"
HTTPS = "https://github.com/SupermemoryAI/mono.git"
SSH = "git@github.com:SupermemoryAI/mono.git"
MONO = "repo_mono__a4c534558b509abb"


def expected(name, identity):
    return f"repo_{name}__{hashlib.sha256(identity.encode()).hexdigest()[:16]}"


@pytest.mark.parametrize(
    ("remote", "project"),
    [
        (HTTPS, MONO),
        (SSH, MONO),
        (
            "ssh://git@git.example.com:2222/Team/Sub/My-App.js.git/",
            "repo_my_app_js__57d45445ce4135e7",
        ),
        ("https://user:pw@example.com:443/Acme/Widgets", "repo_widgets__56fe8f6379ae69b9"),
        ("ssh://git@example.com:22/Acme/Widgets.git", "repo_widgets__ade60583aa20d641"),
        ("http://nas:80/a/../b//./App.GIT?x#y", expected("app", "nas/b/app")),
        ("https://bücher.lan/é a%2Fb", expected("a_2fb", "xn--bcher-kva.lan/%c3%a9%20a%2fb")),
        ("ssh://[::1]:2222/app", expected("app", "[::1]:2222/app")),
        ("https://nas:port/App.git", expected("app", "https:/nas:port/app")),
        ("file:///srv/My%20App.git", expected("my_20app", "file:/srv/my app")),
        ("nas:/srv/app.git", expected("app", "nas/srv/app")),
        ("../app.git", expected("app", "file:/no/such/app")),
        ("nas:" + "a" * 71 + "-b", expected("a" * 71, "nas/" + "a" * 71 + "-b")),
        ("nas:日本", expected("unknown", "nas/日本")),
    ],
)
def test_a_remote_gives_its_id(remote, project, tmp_path):
    assert identify(GONE, remote=remote) == project
    if not remote.startswith(".."):
        git(tmp_path, "init")
        git(tmp_path, "remote", "add", "origin", remote)
        assert identify(str(tmp_path)) == project


def test_without_an_origin_the_path_is_the_identity():
    assert identify("/home/dev/My Café Notes") == "repo_my_caf_notes__c8ebdd6de8655a1b"


@pytest.mark.parametrize(
    "remote",
    [
        *("https://me:hunter2@nas", "https://hunter2@nas/", "https://nas/app?token=hunter2"),
        *("https://me:hunter2#x@nas/app", "https://me:a/hunter2?x@nas", "me:hunter2@nas"),
    ],
)
def test_credentials_never_reach_the_name(remote):
    assert display_name(identify(GONE, remote=remote)) in ("nas", "app")


def test_clones_worktrees_and_subfolders_are_one_project_without_git(tmp_path, monkeypatch):
    one, other = repository(tmp_path / "one", HTTPS), repository(tmp_path / "other", SSH)
    git(one, "worktree", "add", tmp_path / "tree")
    (other / "a/b").mkdir(parents=True)
    (tmp_path / "link").symlink_to(other / "a")
    monkeypatch.delattr(subprocess, "run")
    folders = ("one", "other", "tree", "other/a/b", "link", "one/.git/refs")
    assert {identify(str(tmp_path / folder), remote="nas:ignored") for folder in folders} == {MONO}


def test_worktrees_share_the_main_path_unless_isolated(tmp_path):
    main, tree = repository(tmp_path / "Main"), tmp_path / "tree"
    git(main, "remote", "add", "upstream", HTTPS)
    git(main, "worktree", "add", tree)
    assert identify(str(tree)) == expected("main", f"path:{main}")
    git(main, "remote", "add", "origin", HTTPS)
    assert identify(str(tree), isolate_worktrees=True) == expected("mono", f"path:{tree}")


def test_a_worktree_of_a_bare_clone_has_its_origin(tmp_path):
    git(tmp_path, "clone", "--bare", repository(tmp_path / "source"), "bare.git")
    git(tmp_path / "bare.git", "remote", "set-url", "origin", SSH)
    git(tmp_path / "bare.git", "worktree", "add", tmp_path / "tree")
    assert identify(str(tmp_path / "tree")) == identify(str(tmp_path / "bare.git")) == MONO


def test_a_submodule_is_its_own_project(tmp_path):
    library, outer = repository(tmp_path / "library"), repository(tmp_path / "outer", HTTPS)
    git(outer, "submodule", "add", library, "lib")
    assert identify(str(outer / "lib")) == expected("library", f"file:{library}".lower())
    git(outer / "lib", "remote", "remove", "origin")
    assert identify(str(outer / "lib")) == expected("lib", f"path:{outer}/lib")


def test_two_folders_of_one_name_are_two_projects(tmp_path):
    (tmp_path / "a/api").mkdir(parents=True)
    repository(tmp_path / "b/api")
    for folder in (tmp_path / "a/api", tmp_path / "b/api"):
        assert identify(str(folder)) == expected("api", f"path:{folder}")


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_rewrites_apply(scope, tmp_path):
    clone = repository(tmp_path / "clone", "gh:SupermemoryAI/mono")
    git(clone, "config", scope, "url.https://github.com/.insteadOf", "gh:")
    assert identify(str(clone)) == MONO


def test_includes_apply_and_a_missing_git_is_survived(tmp_path, home, monkeypatch):
    clone = repository(tmp_path / "clone", "gh:SupermemoryAI/mono")
    (home / "extra").write_text('[url "git@github.com:"]\ninsteadOf = gh:\n')
    git(clone, "config", "--global", f"includeIf.gitdir:{tmp_path}/.path", "~/extra")
    assert identify(str(clone)) == MONO
    monkeypatch.setenv("PATH", GONE)
    assert identify(str(clone)) == expected("mono", "gh/supermemoryai/mono")


def test_settings_that_cannot_matter_run_no_git(tmp_path, home, monkeypatch):
    clone = repository(tmp_path / "clone", HTTPS)
    (home / "extra").write_text('[user]\nname = test\n[url "git@nas:"]\ninsteadOf = nas:\n')
    git(clone, "config", "--global", "include.path", "extra")
    monkeypatch.delattr(subprocess, "run")
    assert identify(str(clone)) == MONO


@pytest.mark.parametrize(
    "config",
    [
        '[REMOTE "origin"] URL = nas:a/b.git ; note\r\n',
        '[remote.origin]\n\turl = "nas:a;"b\\\nc # note\n',
        '[remote "Origin"]\nurl = nas:x\n[remote "origin"]\n#url = nas:y\nurl=nas:a\nurl=nas:z\n',
        '[alias]\nx = "a \\\n[remote \\"origin\\"] url = b"\n[remote "origin"]\nurl = nas:a\n',
    ],
)
def test_config_is_read_as_git_reads_it(config, tmp_path):
    git(tmp_path, "init")
    (tmp_path / ".git/config").write_text(config)
    origin = git(tmp_path, "remote", "get-url", "origin")
    assert identify(str(tmp_path)) == identify(GONE, remote=origin)


def test_a_broken_repository_is_a_plain_folder(tmp_path):
    for content in (b"gitdir: /no/such", b"gitdir: a\0b", b"\xff\xfe"):
        (tmp_path / ".git").write_bytes(content)
        assert identify(str(tmp_path)).endswith(expected("", f"path:{tmp_path}")[-16:])
    (tmp_path / ".git").unlink()
    os.mkfifo(tmp_path / ".git")
    assert identify(str(tmp_path)).endswith(expected("", f"path:{tmp_path}")[-16:])


def test_relative_and_windows_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "clone", SSH))
    assert identify(".") == MONO
    assert identify("C:\\src\\App") == expected("app", "path:C:\\src\\App")
    shutil.rmtree(tmp_path / "clone")
    assert display_name(identify("a/app")) == "app"


ODD = st.lists(
    st.sampled_from(["https://", "file://", "/", ":", "@", "\0", "\ud800", "%ff", "[", "..", "é"])
    | st.characters()
).map("".join)


@given(ODD, st.none() | ODD)
def test_any_input_gives_an_id(cwd, remote):
    assert re.fullmatch(r"repo_[a-z0-9_]{1,72}__[0-9a-f]{16}", identify(GONE + cwd, remote=remote))


def test_display_name():
    assert display_name("repo_my_app_js__57d45445ce4135e7") == "my_app_js"
    assert display_name("repo_home lab") == "repo_home lab"


def test_the_quick_look_at_a_path_rules_out_no_layout(monkeypatch):
    parts = ("a", ".codex", "worktrees", ".worktree", "conductor", "workspaces", ".conductor")
    parts += (".trees", "a-trees", ".wt", "a_wt", "a.worktrees")
    folders = ["/srv/" + "/".join(each) for n in (2, 3, 4) for each in product(parts, repeat=n)]
    found = list(map(layouts.of_worktree, folders))
    monkeypatch.setattr(layouts, "_SIGNS", ("/",))
    assert any(found) and found == list(map(layouts.of_worktree, folders))
