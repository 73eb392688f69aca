import json
import sqlite3
from contextlib import closing

from tests.support.reading import read
from tests.support.stores import append_lines

TRANSCRIPTS = ".cursor/projects/srv-my-lab/agent-transcripts"


def query(text):
    return {"role": "user", "message": {"content": f"<user_query>\n{text}\n</user_query>"}}


def test_folder_and_title_arrive_even_after_the_last_line(home):
    append_lines(home / TRANSCRIPTS / "c1/c1.jsonl", query("hi"))
    reading = read(home)
    meta = append_lines(home / ".cursor/chats/0a1b/c1/meta.json", {"cwd": "/srv/my.lab"})
    with closing(sqlite3.connect(meta.with_name("store.db"))) as store, store:
        store.execute("CREATE TABLE meta (key, value)")
        store.execute("INSERT INTO meta VALUES (0, ?)", [json.dumps({"name": "Hi"}).encode().hex()])

    header = reading.sync().only.header

    assert (header["cwd"], header["title"]) == ("/srv/my.lab", "Hi")
    assert reading.sync().units_read == []


def test_a_subagent_is_given_a_task_and_not_a_prompt(home):
    append_lines(home / TRANSCRIPTS / "c1/subagents/s1.jsonl", query("look"))
    session = read(home).sessions["s1"]
    assert (session.header["parent_id"], session.texts("task")) == ("c1", ["look"])
