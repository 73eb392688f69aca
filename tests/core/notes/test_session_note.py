import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetmem.core.notes.generated import line_digests, merge
from fleetmem.core.notes.session_note import PART_CHARS, render_parts
from fleetmem.core.notes.session_reader import read_events
from tests.support.markdown import hostile_line, hostile_text

AT = "2026-10-11T09:43:00Z"
EVENTS = [
    {"type": "prompt", "text": "Move <jellyfin>."},
    {"type": "command", "text": "ls", "failed": False},
    {"type": "edit", "text": "", "path": "compose.yml"},
    {"type": "tool", "text": "port", "name": "Grep", "abridged": True},
    {"type": "command", "text": "cat x", "failed": True, "exit_code": 1, "error": "cat: x"},
    {"type": "user_command", "text": "pwd"},
    {"type": "slash_command", "text": "/compact"},
    {"type": "summary", "text": "So far.", "abridged": True},
    {"type": "plan_update", "text": "Next."},
    {"type": "reply", "text": "Done."},
]
EVENTS = [{**event, "at": AT} for event in EVENTS]
BODY = """## Prompt · 2026-10-11 09:43 UTC

Move \\<jellyfin>.

> [!example]- codex: 1 command, 1 edit, 1 tool call
> ```bash
> ls
> ```
> - Edited `compose.yml`
> - Used `Grep` with `port`
> *(abridged)*

> [!failure] Command failed · exit code 1
> ```bash
> cat x
> ```
> ```text
> cat: x
> ```

> [!quote] User command
> ```bash
> pwd
> ```

> [!quote] Slash command
> ```
> /compact
> ```

### Summary (abridged)

So far.

### Event · plan_update

Next.

### Reply

Done.
"""


def parts(events):
    return list(render_parts(events, "codex"))


def test_a_conversation_is_rendered_and_read_back():
    assert parts(EVENTS) == [BODY]
    assert list(read_events(BODY)) == EVENTS
    assert list(read_events("\ufeff" + BODY.replace("\n", "\r\n"))) == EVENTS


def test_no_events_give_one_empty_part():
    assert parts([]) == [""]


def test_inherited_events_are_only_counted():
    (body,) = parts([{**event, "inherited": True} for event in EVENTS] + EVENTS)
    assert body == "> [!info] 10 events came from the parent session\n\n" + BODY
    assert list(read_events(body)) == EVENTS


def test_a_users_text_is_read_as_notes_and_the_title_is_not():
    body = BODY.replace("> [!failure]", "between\n\n> [!failure]").replace("> - E", "> in\n> - E")
    head = "# Title\n\n[[Hosts/desk|desk]]\n\n> [!abstract] Digest\n> short\n\n"
    note = "above\n" + merge(None, {}, f"{head}{body}\n## Mine\nidea", None) + "below"
    events = list(read_events(note))
    assert [event for event in events if event["type"] not in ("note", "abstract")] == EVENTS
    notes = [event["text"] for event in events if event["type"] in ("note", "abstract")]
    assert notes == ["above", "Digest\nshort", "in", "between", "## Mine\nidea", "below"]


def test_a_comment_in_code_is_not_taken_for_a_users_heading():
    reply = {"type": "reply", "text": "```a span```\n```sh\n# comment\n```", "at": None}
    assert list(read_events(parts([reply])[0])) == [reply]


def test_more_events_change_only_the_last_part():
    events = [{**event, "text": "word " * 900} for event in EVENTS] * 9
    whole = parts(events)
    assert len(whole) == 4
    assert max(map(len, whole)) <= PART_CHARS
    for count in range(0, len(events), 7):
        *finished, _ = parts(events[:count])
        assert finished == whole[: len(finished)]


@pytest.mark.parametrize("unit", ["x", "a line\n", "\n", "`"])
@pytest.mark.parametrize("field", ["text", "error"])
def test_a_huge_event_is_split_and_loses_nothing(field, unit):
    huge = unit * (130_000 // len(unit))
    bodies = parts([{"type": "command", "text": "make", "failed": True, field: huge}])
    assert max(map(len, bodies)) <= PART_CHARS + 1
    assert "".join(event[field] for body in bodies for event in read_events(body)) == huge


def test_a_fence_that_is_cut_goes_on_in_the_next_part():
    _, second = parts([{"type": "reply", "text": "```c\n" + "a<b>\n" * 30_000 + "```\nend"}])
    assert second.startswith("### Reply (continued)\n\n```c\na<b>\n")
    assert second.endswith("a<b>\n```\nend\n")


@settings(max_examples=150)
@given(hostile_text, hostile_text, hostile_line, st.none() | st.integers(-9, 255))
def test_no_text_can_forge_or_spoil_an_event(text, error, line, code):
    steps = [
        {"type": "command", "text": text},
        {"type": "command", "text": text, "failed": False},
        {"type": "edit", "text": "", "path": line + "a"},
        {"type": "tool", "text": line, "name": "a" + line},
        {"type": "command", "text": text, "failed": True, "exit_code": code, "error": error},
    ]
    (body,) = parts([{"type": "task", "text": text}, *steps, {"type": "result", "text": error}])
    first, *middle, last = read_events(body)
    assert (first["type"], last["type"]) == ("task", "result")
    assert middle == [{**step, "at": None} for step in steps]


def test_answers_plans_commits_and_refusals_are_callouts():
    events = [
        {"type": "plan", "text": "# Move\n\n1. Stop it.", "approved": True},
        {"type": "answer", "question": "Which port?", "text": "8920"},
        {"type": "command", "text": "npm install", "refused": True},
        {"type": "commit", "hash": "1a2b3c4", "text": "Move the port"},
    ]
    (body,) = parts(events)
    assert body.split("\n\n") == [
        "> [!todo] Plan · approved\n> #### Move\n> \n> 1. Stop it.",
        "> [!question] Answer to: Which port?\n> 8920",
        "> [!warning] Command not run\n> ```bash\n> npm install\n> ```",
        "> [!success] Commit `1a2b3c4`\n> Move the port\n",
    ]
    plan, answer, refused, commit = read_events(body)
    assert [answer, commit] == [{**events[1], "at": None}, {**events[3], "at": None}]
    assert (plan["type"], plan["approved"]) == ("plan", True)
    assert (refused["type"], refused["refused"]) == ("note", True)  # searched, and never a fix


def test_narration_folds_away_and_what_closes_a_turn_stays_open():
    events = [
        {"type": "reply", "text": "Looking."},
        {"type": "reply", "text": "Perhaps\n```sh\nrm x\n```\n- Edited `y`"},
        {"type": "command", "text": "ls", "failed": False},
        {"type": "reply", "text": "Two ports are free."},
        {"type": "tool", "text": "", "name": "Ask"},
        {"type": "answer", "text": "8920"},
        {"type": "reply", "text": "Trying it.", "abridged": True},
        {"type": "command", "text": "up", "failed": True, "exit_code": 1, "error": "no"},
        {"type": "reply", "text": "It is taken."},
    ]
    (body,) = parts(events)
    assert body.startswith("> [!example]- codex: 1 command\n> > Looking.\n> \n> > Perhaps\n")
    assert "> [!example]- codex: narration\n> > Trying it.\n" in body
    assert [each.split("\n")[0] for each in body.split("### Reply\n\n")[1:]] == [
        "Two ports are free.",
        "It is taken.",
    ]
    assert list(read_events(body)) == [{**event, "at": None} for event in events]


@settings(max_examples=100)
@given(hostile_text)
def test_narration_cannot_forge_an_event_and_reads_as_an_open_reply_does(text):
    reply = {"type": "reply", "text": f"So\n{text}\nend"}
    folded, step = read_events(parts([reply, {"type": "command", "text": "ls"}])[0])
    assert [folded] == list(read_events(parts([reply])[0]))
    assert step["text"] == "ls"


def test_remarks_on_a_reply_that_is_then_folded_follow_the_callout():
    events = [{"type": "command", "text": "ls", "failed": False}, {"type": "reply", "text": "Hm."}]
    (first,) = parts(events)
    note = merge(None, {}, first, None).replace("Hm.\n", "Hm.\n\nWrong!\n")
    (body,) = parts([*events, {"type": "edit", "path": "a"}, {"type": "reply", "text": "Done."}])
    merged = merge(note, {}, body, line_digests(first))
    assert body.replace("### Reply", "Wrong!\n\n### Reply") in merged
    assert merge(merged, {}, body, line_digests(body)) == merged


def test_what_was_rewound_is_folded_and_read_back_as_such():
    events = [*({**event, "retracted": True} for event in EVENTS), *EVENTS]
    (body,) = parts(events)
    assert body.startswith("> [!missing]- Rewound: the person took this back\n> ## Prompt")
    assert list(read_events(body)) == events


@settings(max_examples=100)
@given(hostile_text, hostile_line, st.sampled_from(["plan", "answer", "commit"]), st.booleans())
def test_no_callout_can_forge_an_event(text, line, kind, retracted):
    event = {"type": kind, "text": text, "question": line, "hash": "abcd", "retracted": retracted}
    (body,) = parts([event, {"type": "reply", "text": "end"}])
    assert [event["type"] for event in read_events(body)] == [kind, "reply"]
