import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetmem.core.index import NoteIndex, pointers, relevance
from fleetmem.core.index.fixes import known_fixes
from tests.support.indexed_notes import add_session, said

MEMORY = """\
- 2026-01-05: Jellyfin listens on port 8920. ^port
- The restic repository is on nas-01 and is pruned on Sundays. ^restic
- The wildcard certificate is renewed by lego. ^cert
- Home Assistant runs in a VM. ^ha
- 東京のサーバーは毎晩バックアップされる ^tokyo
- Le café utilise le réseau invité. ^cafe
"""


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with NoteIndex(tmp_path_factory.mktemp("memory") / "index.db") as index:
        index.update("Meta/memory.md", MEMORY)
        yield index


def given_for(index, prompt, **options):
    return [found.item.id for found in relevance.relevant_items(index, prompt, **options)]


@pytest.mark.parametrize(
    ("prompt", "item"),
    [
        ("What port is Jellyfin on?", "port"),
        ("which port does jellyfin use", "port"),
        ("Does Jellyfin listen on port 8096?", "port"),
        ("How do I connect to Jellyfin?", "port"),
        ("restart jellyfin", "port"),
        ("jellyfin", "port"),
        ("tell me about jellyfin", "port"),
        ("is nas01 full?", "restic"),
        ("when does pruning happen for restic", "restic"),
        ("renew the TLS wildcard", "cert"),
        ("東京のサーバーについて", "tokyo"),
        ("reseau du cafe", "cafe"),
        ("Filler words go on. " * 500 + "Then restart Jellyfin.", "port"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_prompt_about_an_item_is_given_that_item(memory, prompt, item):
    assert given_for(memory, prompt) == [item]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "yes, run it again",
        "Port this function to Rust.",
        "Who designed the Jellyfin logo?",
        "Write a poem about Home Assistant.",
        "What should we cook on Sunday?",
        "Which bricks suit a lego castle?",
    ],
)
def test_follow_ups_and_other_subjects_are_given_nothing(memory, prompt):
    assert given_for(memory, prompt) == []


@settings(max_examples=100)
@given(st.text(max_size=40) | st.text("'-_. \n東のİé0a\0\ud800", max_size=20))
def test_any_prompt_is_answered_with_matches_or_nothing(memory, prompt):
    assert all(found.shared for found in relevance.considered_items(memory, prompt))
    assert all(found.shared for found in pointers.relevant_notes(memory, prompt))


CHORES = " ".join(f"Then tidy up chapter {number} of the guide." for number in range(30))


def test_a_long_prompt_needs_more_but_one_plain_sentence_in_it_is_enough(memory):
    passing = "The Jellyfin people wrote about it."
    assert given_for(memory, passing) == ["port"]
    assert given_for(memory, f"{CHORES} {passing}") == []
    assert given_for(memory, f"{CHORES} Which port is Jellyfin on? {CHORES}") == ["port"]


def test_a_larger_memory_needs_more_but_other_projects_items_do_not_count(index):
    many = "".join(f"- Shelf {number} holds jam.\n" for number in range(500))
    index.update("Meta/lessons.md", "- The printer is in the hall. ^printer")
    index.update("Projects/a/memory.md", f"---\nproject_id: a\n---\n{many}")
    assert given_for(index, "find the printer paper") == ["printer"]
    assert given_for(index, "find the printer paper", project="a") == []


def test_cues_find_an_item_and_never_lower_its_score(index):
    index.update("Meta/memory.md", "- The scrub of tank runs on Sundays. ^scrub")
    (plain,) = relevance.relevant_items(index, "pause the scrub")
    assert given_for(index, "why is the NAS slow?") == []
    cued = "- The scrub of tank runs on Sundays. ^scrub\n  - cues: the NAS is slow"
    index.update("Meta/memory.md", cued)
    assert given_for(index, "why is the NAS slow?") == ["scrub"]
    assert relevance.relevant_items(index, "pause the scrub")[0].score == plain.score


@pytest.mark.parametrize(
    ("fact", "prompt"),
    [
        ("The pool is named tank", "what is the pool called?"),
        ("Backups run at three", "when do backups run?"),
        ("Prefers Helix as an editor", "which editor do I use?"),
        ("The tests run with make check", "how do I run the tests?"),
        ("The staging API is at stage.lan", "what is the URL of the staging API?"),
    ],
)
def test_the_one_fact_of_a_new_memory_is_found_in_plain_words(index, fact, prompt):
    index.update("Meta/memory.md", f"- {fact} ^only")
    assert given_for(index, prompt) == ["only"]


def test_each_item_says_why_it_is_given_or_withheld(index):
    facts = [f"- Jellyfin port {name}. ^{name}" for name in ("aa", "bb", "cc")]
    index.update("Meta/memory.md", "\n".join([*facts, "- The switch has a spare port. ^weak"]))
    index.update("Meta/lessons.md", "- Jellyfin port bb. ^copy")
    considered = relevance.considered_items(index, "jellyfin port", exclude_ids={"aa"}, limit=1)
    assert sorted(found.withheld or "" for found in considered) == [
        "",
        "already given in this session",
        f"below the {relevance.SHARE_OF_BEST * considered[0].score:.2f} needed",
        "over the limit of 1",
        "says the same as another item",
    ]
    (chosen,) = relevance.relevant_items(index, "jellyfin port", exclude_ids={"aa"}, limit=1)
    assert chosen.reason == f"matched jellyfin, port; score {chosen.score:.2f}"


def test_project_and_session_items_stay_there_and_an_agents_are_favoured(index):
    index.update("Projects/a/memory.md", "---\nproject_id: a\n---\n- Grafana port 1. ^project")
    index.update("Meta/session-notes.md", "## Session s1\n- Grafana port 2. ^session")
    index.update("Meta/claude-memory.md", "- Grafana port 3. ^claude")
    index.update("Meta/codex-memory.md", "- Grafana port 4. ^codex")
    ask = "grafana port"
    assert given_for(index, ask, agent="codex", project="b", session="s2") == ["codex", "claude"]
    assert given_for(index, ask, agent="claude-code") == ["claude", "codex"]
    assert given_for(index, ask, project="a")[0] == "project"
    assert given_for(index, ask, session="s1")[0] == "session"


@pytest.mark.parametrize("order", [1, -1])
def test_a_project_memory_without_an_id_takes_that_of_its_folder(index, order):
    notes = [
        ("Projects/a/memory.md", "- Grafana port 1. ^own"),
        ("Projects/a/index.md", "---\nfleetmem_type: project\nproject_id: a\n---\n"),
    ]
    for path, text in notes[::order]:
        index.update(path, text)
    assert given_for(index, "grafana port", project="a") == ["own"]
    assert given_for(index, "grafana port") == []


def test_a_corrected_item_is_recalled_only_as_corrected(index):
    index.update("Meta/memory.md", "- The proxy is Traefik. ^proxy")
    index.update("Meta/memory.md", "\n- The proxy is Caddy. ^proxy")
    assert given_for(index, "restart traefik") == []
    assert given_for(index, "restart caddy") == ["proxy"]
    assert index.item("^proxy").first_line == 2


def test_items_are_listed_newest_first_by_keyword_and_category(index):
    text = "## Risks\n- 2026-01-01: Disks fail. ^a\n- 2026-03-01: A disk is failing. ^b\n"
    index.update("Meta/memory.md", text + "## Decisions\n- 2026-02-01: No new disks. ^c")
    assert [item.id for item in index.items()] == ["b", "c", "a"]
    assert [item.id for item in index.items(keyword="Failed disks")] == ["b", "a"]
    assert [item.id for item in index.items(category="risk", limit=1)] == ["b"]


def test_pointers_name_notes_outside_meta_and_never_the_asking_session(index):
    text = "Zigbee2mqtt lost the Sonoff coordinator after the firmware update."
    add_session(index, "earlier", said(text))
    add_session(index, "now", said(text))
    add_session(index, "other", said("The printer needs a firmware update."))
    index.update("Meta/agent-log.md", text)
    prompt = "zigbee2mqtt can't see the sonoff coordinator"
    (pointer,) = pointers.relevant_notes(index, prompt, exclude_session="now")
    assert pointer.hit.session_id == "earlier"
    assert "sonoff" in pointer.reason
    seen = ["Sessions/earlier.md", "Sessions/now.md"]
    assert pointers.relevant_notes(index, prompt, exclude_paths=seen) == []
    assert pointers.relevant_notes(index, "update it after that") == []


def failed(command, error):
    return {"type": "command", "text": command, "failed": True, "error": error}


def worked(command):
    return {"type": "command", "text": command, "failed": False}


def test_a_fix_is_found_by_the_same_error_on_another_machine(index):
    error = "bash: line 1: docker-compose: command not found"
    add_session(index, "s", [failed("docker-compose up -d", error), worked("docker compose up -d")])
    (fix,) = known_fixes(
        index, "docker-compose up", "/bin/sh: 4: docker-compose: command not found"
    )
    assert (fix.worked, fix.host) == ("docker compose up -d", "desk")
    assert known_fixes(index, "docker-compose up", "error: no such service: web") == []


@pytest.mark.parametrize(
    "following",
    [
        [worked("systemctl restart nginx")],
        [worked("systemctl status nginx")],
        [worked("git push")],
        [worked("systemctl restart nginx --force")],
        [worked("sudo systemctl restart nginx | tail -5; sync")],
        [{"type": "edit", "path": "nginx.conf"}, worked("sudo systemctl restart nginx")],
    ],
    ids=["a retry", "a look", "other work", "by force", "its status hidden", "after an edit"],
)
def test_what_merely_came_next_is_no_fix(index, following):
    command, error = "systemctl restart nginx", "Failed to restart nginx.service: Access denied"
    add_session(index, "s", [failed(command, error), *following])
    assert known_fixes(index, command, error) == []
    add_session(index, "t", [failed(command, error), worked(f"sudo {command}")])
    assert [fix.worked for fix in known_fixes(index, command, error)] == [f"sudo {command}"]


def test_another_search_in_the_same_folder_is_no_fix_but_another_folder_may_be(index):
    enter, error = "cd /srv/deep/down/here &&", "rg: the pattern is not allowed"
    add_session(index, "s", [failed(f"{enter} rg 'a{{' src", error), worked(f"{enter} rg b src")])
    assert known_fixes(index, "rg 'a{' src", error) == []
    error = "make: no makefile found here"
    add_session(index, "t", [failed("make all", error), worked("cd build && make all")])
    assert [fix.worked for fix in known_fixes(index, "make all", error)] == ["cd build && make all"]
    assert known_fixes(index, "cd build && make all", error) == []


def test_a_fix_belongs_to_the_program_and_not_to_the_user_that_sudo_names(index):
    error = "error: connection to server on socket failed: No such file or directory"
    fix = "sudo -u postgres psql --host localhost"
    add_session(index, "s", [failed("sudo -u postgres psql", error), worked(fix)])
    assert [found.worked for found in known_fixes(index, "psql", error)] == [fix]
    assert known_fixes(index, "sudo -u postgres pg_dump", error) == []


@pytest.mark.parametrize(
    "flags", [{"failed": None}, {"failed": None, "refused": True}, {"retracted": True}]
)
def test_only_a_command_that_is_known_to_have_worked_is_a_fix(index, flags):
    error = "bash: line 1: docker-compose: command not found"
    events = [failed("docker-compose up -d", error), {**worked("docker compose up -d"), **flags}]
    add_session(index, "s", events)
    assert known_fixes(index, "docker-compose up -d", error) == []
