"""Seeded ways to tear and damage the sample stores, and one to damage the aggregator's."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

ODD_VALUES = [None, True, 0, -1, 1.5, 1e400, 10**30, "", "x", "\ud83d\0", "9999-99-99T99:99:99Z"]
ODD_VALUES += [[], {}, [None], [[]], [{}], ["x"], {"type": []}, {"text": 1}, "user", "<private>"]


def line_files(home):
    return sorted(home.rglob("*.jsonl"))


def mutate(value, chance):
    """A copy of a JSON value with one field, at any depth, dropped or replaced."""
    if not value or not isinstance(value, (dict, list)):
        return chance.choice(ODD_VALUES)
    copy = value.copy()
    place = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    roll = chance.random()
    if roll < 0.1:
        del copy[place]
    else:
        copy[place] = chance.choice(ODD_VALUES) if roll < 0.3 else mutate(value[place], chance)
    return copy


def mutate_text(text, chance):
    if chance.random() < 0.05:
        return text[: chance.randrange(len(text) + 1)]
    try:
        value = json.loads(text)
    except ValueError:
        return text
    for _ in range(chance.randint(1, 3)):
        value = mutate(value, chance)
    return json.dumps(value)


def damage_store(home, chance, share):
    """Mutates about `share` of all lines, documents and rows."""

    def perhaps(text):
        return mutate_text(text, chance) if chance.random() < share else text

    for path in line_files(home):
        lines = path.read_text(encoding="utf-8").split("\n")
        path.write_text("\n".join(map(perhaps, lines)), encoding="utf-8")
    for path in sorted(home.rglob("*.json")):
        path.write_text(perhaps(path.read_text(encoding="utf-8")), encoding="utf-8")
    for path in home.rglob("opencode.db"):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous=OFF")
            database.create_function("perhaps", 1, perhaps)
            for table in ("message", "part", "session_message"):
                database.execute(f"UPDATE {table} SET data = perhaps(data)")
                database.execute(
                    f"UPDATE {table} SET time_created = ? WHERE rowid = ?",
                    [chance.choice(["x", b"\xff", 1e300, -1]), chance.randrange(30)],
                )


def grow_in_pieces(home, chance, rounds):
    """Cuts every line file back to nothing, then appends it again, pausing at random bytes."""
    contents = {path: path.read_bytes() for path in line_files(home)}
    cuts = {
        path: [*sorted(chance.choices(range(len(content) + 1), k=rounds)), len(content)]
        for path, content in contents.items()
    }
    for number in range(rounds + 1):
        for path, content in contents.items():
            path.write_bytes(content[: cuts[path][number]])
        yield


def damage_table(path, table):
    """Overwrites the first page of one of the aggregator's tables, and of its indexes."""
    # In a process of its own: closing the file here would drop this process's locks on it.
    subprocess.run([sys.executable, "-I", __file__, path, table], check=True)


def _overwrite(path, table):
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        (size,) = store.execute("PRAGMA page_size").fetchone()
        query = "SELECT rootpage FROM sqlite_master WHERE tbl_name = ? AND rootpage"
        pages = store.execute(query, [table]).fetchall()
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with open(path, "r+b", buffering=0) as file:
            for (page,) in pages:
                file.seek((page - 1) * size)
                file.write(b"\xff" * size)
            store.execute("REPLACE INTO meta VALUES ('damaged', '1')")  # readers drop their caches


if __name__ == "__main__":
    _overwrite(*sys.argv[1:])
