import pytest

from fleetmem.core.memory import edits, journal, tasks
from fleetmem.core.memory.change import Refused
from fleetmem.core.notes import properties
from tests.support.changes import PROJECT, applied, made

CLEAN = """\
# Tasks

## Objective
Back everything up.

My own remark.

## Goal: Backups
- [ ] Test restores (@sam) ^t-aaaaaa
    - From the NAS.
    - [x] Buy a disk
- [/] Prune

## Tasks
- [-] Tape
"""
AS_SAVED = {
    "crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "stars": CLEAN.replace("- ", "* "),
    "numbers": CLEAN.replace("- [", "1. ["),
    "tabs": CLEAN.replace("    ", "\t"),
    "case": CLEAN.replace("[x]", "[X]").replace("Objective", "OBJECTIVE:").replace("Goal", "goal"),
    "underlined": CLEAN.replace("## Goal: Backups", "Goal: Backups\n---").replace("- ", "• "),
    "spaces": CLEAN.replace("\n", "  \n").rstrip(),
    "wrapped": CLEAN.replace("everything ", "everything\n").replace(
        "From the ", "From\n      the "
    ),
    "plugin": CLEAN.replace("Buy a disk", "Buy a disk ✅ 2026-10-11"),
}


def read(note):
    return tasks.objective(note), [task._replace(line=0) for task in tasks.parse(note)]


def test_tasks_are_read_with_their_goals_people_and_descriptions():
    objective, found = read(CLEAN)
    assert objective == "Back everything up."
    assert found[0].id == "t-aaaaaa"
    assert [task[1:6] for task in found] == [
        ("Test restores", "open", "Backups", "sam", "From the NAS."),
        ("Buy a disk", "done", "Backups", None, ""),
        ("Prune", "doing", "Backups", None, ""),
        ("Tape", "cancelled", None, None, ""),
    ]


@pytest.mark.parametrize("variant", AS_SAVED)
def test_a_file_as_people_save_it_reads_the_same_and_closing_changes_one_character(variant):
    note = AS_SAVED[variant]
    assert read(note) == read(CLEAN)
    after = applied(note, "update_task", task="t-aaaaaa", status="done").text
    assert after.rstrip() == note.replace("[ ]", "[x]").rstrip()


def test_a_file_with_bare_carriage_returns_is_read_but_not_changed():
    note = CLEAN.replace("\n", "\r")
    assert read(note) == read(CLEAN)
    with pytest.raises(Refused, match="bare CR"):
        applied(note, "objective", text="Sleep.")


def test_a_new_objective_replaces_only_the_old_one():
    after = applied(CLEAN, "objective", text="Sleep.").text
    assert after == CLEAN.replace("Back everything up.", "Sleep.")


def test_a_first_task_makes_a_note_that_names_its_project():
    added = applied(None, "add_task", title="Fix (@home) ^up", goal="Net", description="[ ] a #b")
    assert properties.read(added.text) == {"project_id": PROJECT}
    [task] = tasks.parse(added.text)
    assert task[:6] == (added.id, "Fix (@home) ^up", "open", "Net", None, "[ ] a #b")


def test_a_title_that_ends_like_a_name_stays_a_title():
    [task] = tasks.parse(applied(None, "add_task", title="Ping (@home)").text)
    assert (task.title, task.assignee) == ("Ping (@home)", None)


def test_an_open_task_is_not_added_twice_but_a_closed_one_may_recur():
    assert applied(CLEAN, "add_task", title="prune", goal="backups").text == CLEAN
    assert len(tasks.parse(applied(CLEAN, "add_task", title="Tape").text)) == 5


def test_a_typed_task_keeps_its_id_when_it_is_retitled_and_taken():
    prune = tasks.parse(CLEAN)[2]
    after = applied(CLEAN, "update_task", task=prune.id, status="doing", title="Prune more").text
    taken = prune._replace(title="Prune more", assignee="codex on desk", id_written=True)
    assert tasks.parse(after)[2] == taken


def test_a_copied_line_is_a_task_of_its_own():
    assert len({task.id for task in tasks.parse("- [ ] a ^t-1\n" * 3)}) == 3


def test_an_unknown_task_is_refused():
    with pytest.raises(Refused, match="no task t-404"):
        applied(CLEAN, "update_task", task="t-404", status="done")


def test_closing_records_the_title_and_the_start_of_the_description():
    note = f"- [ ] Restore ^t-1\n    - {'d' * 250}\n"
    [fact] = edits.consequences(made("update_task", task="t-1", status="done"), note)
    assert fact.fields["text"] == f"Task t-1 done: Restore. {'d' * 200}…"
    assert fact.fields["category"] == "issue_result"


def test_a_summary_is_recorded_with_its_agent_and_task():
    change = made("update_task", task="t-1", status="done", summary="s" * 400)
    [fact] = edits.consequences(change, "- [ ] Restore ^t-1\n")
    assert fact.fields["text"] == f"Task t-1 done by codex: Restore. {'s' * 300}…"


def test_closing_a_closed_task_records_no_fact_but_keeps_the_summary():
    note, fields = "- [x] Restore ^t-1\n", {"task": "t-1", "status": "done", "summary": "Worked"}
    assert edits.consequences(made("update_task", **fields), note) == []
    after = applied(note, "update_task", **fields).text
    assert after == note + "    - Result (codex on desk, 2026-10-11): Worked\n"
    assert applied(after, "update_task", **fields).text == after


def test_the_journal_is_in_the_order_of_the_work_and_its_text_stays_text():
    note = None
    for hour, text in ((10, "b\n## 2030-01-01 fake\n```\nopen"), (12, "c"), (8, "a")):
        at = f"2026-10-11T{hour:02}:00:00Z"
        note = applied(note, "journal", at=at, text=text, next_steps=[f"after {text[0]}"]).text
    entries = journal.parse(note)
    assert [(e.text[0], e.next_steps) for e in entries] == [(t, [f"after {t}"]) for t in "cba"]
    assert entries[0] == journal.Entry("2026-10-11 12:00", "codex on desk", "c", ["after c"])
    assert note.index("after c") < note.index("after b") < note.index("after a")
