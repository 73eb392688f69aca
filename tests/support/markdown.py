"""Hypothesis strategies for text that tries every way out of being text."""

from hypothesis import strategies as st

PIECES = [
    *"`~\\<>[]()!%#$=^&:|*-_\"' \t\n\r\x00\x1b\x85\u2028\u200b␍aé1",
    *["\n", "\n", "\n\n", "\r\n", "`", "``", "```", "\n```\n", "\n```\n", "````", "~~~", "\n    "],
    *["\n> ", "\n- ", "\n  ", "\n1. ", "\n---\n", "\n===", "\n|-|-|\n", " | ", "\\|", "\n# "],
    *["<img src=x>", "<img src=x>", "<div>", "<!--", "<?", "<a@b.c>", "<file:x>", "<https://a.b>"],
    *["![a](http://a.b)", "![a]", "[a]", "\n[a]: file:x\n", "[a](file:x)", "[a](http://a.b", "]("],
    *["http://a.b/", "www.a.b", "obsidian://new", "mailto:", "[[a]]", "%%", "::", "==", " #tag"],
    *["<%", "&lt;", "&#37;", "`= a`", "dataviewjs", "[ ] ", "> [!failure] Command failed"],
    *["<!-- fleetmem:end -->", "\n## Prompt", "\n### Reply\n", "[!example]- a: 1 command"],
]

hostile_text = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
hostile_line = hostile_text.map(lambda text: text.replace("\n", "").replace("\r", ""))
