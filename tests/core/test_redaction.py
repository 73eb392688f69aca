import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fleetmem
from fleetmem.core.errors import FleetmemError
from fleetmem.core.redaction import Redactor, fingerprint, printable, strip_injected

redact = Redactor().redact

PIECES = ["<private>", "</private>", "<pri", "vate>", "password", "=", ": ", " is ", "[redacted]"]
PIECES += ["\\", '"', "'", " ", "\n", "n", "Zx81", "\x1b[", "m", "://", "@", "ghp_", "a1B2" * 5]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=16).map("".join)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private> b", "a  b"),
        ("a\r\n<PRIVATE>x\ny</Private>\r\nb", "a\r\n\r\nb"),
        ("a<private>x<private>y</private>z</private>b", "ab"),
        ("a<private>x</private>b<private>y</private>c", "abc"),
        ("a <private>never closed\nb", "a "),
        ("a<private>x<private>y</private>z", "a"),
        ('a< private reason="tax" >x</ private >b', "ab"),
        ("a<private hidden>x</private>b", "ab"),
        ("a&lt;private&gt;x&lt;/private&gt;b", "ab"),
        ("a\\_\\<private\\>x\\</private\\>\\_b", "a\\_\\_b"),
        ("C:\\<private>x</private>b", "C:\\b"),
        ("a</private>b<private/>c", "abc"),
        ("a<pri<private>x</private>vate>y", "a"),
        ("use <private-key> or <private ip> here", "use <private-key> or <private ip> here"),
    ],
)
def test_private_regions_leave_nothing(text, kept):
    assert redact(text) == kept


@pytest.mark.parametrize("splitter", ["\x1b[31m", "\x08", "<private>x</private>"])
def test_a_secret_cannot_be_split(splitter):
    assert redact("gh" + f"p_a1B2{splitter}" + "a1B2" * 8) == "[redacted]"


def test_text_that_never_settles_is_withheld():
    assert redact("<pri" * 50 + "<private/>" + "vate/>" * 50) == "[redacted]"


@settings(max_examples=150)
@given(TEXTS)
def test_redaction_is_idempotent_and_can_be_encoded(text):
    once = redact(text)
    assert redact(once).encode() == once.encode()


@pytest.mark.parametrize(
    ("unit", "size"),
    [
        *((unit, 200_000) for unit in ("key", "\\", '"', "eyJ", "a1B2", "key-", " ")),
        *((unit, 100_000) for unit in ("<private>", "<private ", "\x1b]", "mysql '")),
        *((unit, 10_000) for unit in ("key=", 'password="', "password is ", "://a:@", "$6$")),
        ("-----BEGIN PRIVATE" + " KEY-----", 100_000),
    ],
)
def test_hostile_text_takes_bounded_work(unit, size):
    """A rule that rescans or backtracks without bound runs into the suite's timeout."""
    filler = unit * (size // len(unit))
    assert redact(f"password=hunter2\n{filler}").startswith("password=[redacted]\n")


@pytest.mark.parametrize("offset", [-3, 0, 3])
def test_a_keyword_is_seen_where_a_long_text_is_divided(offset):
    filler = "\n" * (2**18 + offset - 3)
    assert redact(f"{filler}bearer {'a1B2' * 4}") == f"{filler}bearer [redacted]"


class TestUserPatterns:
    def test_a_match_is_replaced(self):
        assert Redactor([r"LAB-\d+"]).redact("use LAB-123.") == "use [redacted]."

    def test_only_the_secret_group_is_replaced(self):
        assert (
            Redactor([r"door (?P<secret>\d+)"]).redact("door 4711 left") == "door [redacted] left"
        )

    @pytest.mark.parametrize("pattern", [r"[a-z]{4}", r"door (?P<secret>.+)", r"door \S+", r"\["])
    def test_markers_are_not_redacted_again(self, pattern):
        redactor = Redactor([pattern])
        once = redactor.redact("door [4711")
        assert "[redacted]" in once
        for form in (once, re.sub(r"([\[\]])", r"\\\1", once), f"- {once} ^m-1"):
            assert redactor.redact(form) == form

    @pytest.mark.parametrize("pattern", ["(", "a*", "", "a{99999999999}"])
    def test_a_bad_pattern_is_named(self, pattern):
        with pytest.raises(FleetmemError, match=re.escape(f"'{pattern}'")):
            Redactor([pattern])


class TestBlocklist:
    @given(st.text('abAB12 _é\n\\"', min_size=6, max_size=20), st.text("ab1 \\", max_size=9))
    def test_a_secret_goes_wherever_it_appears(self, middle, around):
        secret = f"n{middle}B"
        redacted = Redactor(blocked=[fingerprint(secret)]).redact(
            f"{around}{secret}{around}{secret}"
        )
        assert secret not in redacted
        assert "[redacted]" in redacted

    def test_only_the_exact_secret_goes(self):
        redactor = Redactor(blocked=[fingerprint("blue_otter\n")])
        text = "xblue_ottery blue\\_otter blue_otte Blue_otter"
        assert redactor.redact(text) == "x[redacted]y [redacted] blue_otte Blue_otter"

    def test_a_secret_of_several_lines_goes_in_each_spelling(self):
        redactor = Redactor(blocked=[fingerprint('one "line"\nanother')])
        for text in ('"one "line"\r\nanother"', json.dumps('one "line"\nanother')):
            assert redactor.redact(text) == '"[redacted]"'

    def test_a_fingerprint_is_salted_and_holds_no_text(self):
        record = fingerprint("otter-lamp")
        assert record != fingerprint("otter-lamp")
        assert not re.search(f"otter|lamp|{b'otter'.hex()}|{b'lamp'.hex()}", record)

    @pytest.mark.parametrize("secret", ["", "abcde", "  abc  \n", "redacted"])
    def test_a_secret_that_would_erase_ordinary_text_is_refused(self, secret):
        with pytest.raises(FleetmemError, match="cannot be blocked"):
            fingerprint(secret)

    @pytest.mark.parametrize(
        "record",
        ["", "v1:6", fingerprint("abcdef").replace("v1", "v2")],
        ids=["empty", "cut short", "unknown version"],
    )
    def test_a_damaged_record_is_an_error(self, record):
        with pytest.raises(FleetmemError, match="damaged"):
            Redactor(blocked=[record])


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("<fleetmem>\nrecalled\n</fleetmem>\nFix it", "\nFix it"),
        ('a <fleetmem kind="x">r</fleetmem> b <fleetmem>r</fleetmem>', "a  b "),
        ("a &lt;fleetmem&gt;r&lt;/fleetmem&gt; b", "a  b"),
        ("Fix it\n  <fleetmem>\ncut of", "Fix it\n  "),
        ("<fleetmem>about the <fleetmem> tag</fleetmem>a", "a"),
        ("Why is <fleetmem> here?", "Why is <fleetmem> here?"),
        ("Why <fleetmem>?\n<fleetmem>r</fleetmem>", "Why <fleetmem>?\n"),
        ("Why <fleetmem>? <fleetmem>r</fleetmem>", "Why <fleetmem>? "),
        ("a </fleetmem>\n<fleetmem-home> b", "a </fleetmem>\n<fleetmem-home> b"),
    ],
)
def test_injected_text_goes_and_mentions_stay(text, kept):
    assert strip_injected(text) == kept


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("a\ud83db\0c\udcff", "a\ufffdb\ufffdc\ufffd"),
        ("\ud83d\ude00", "😀"),
        ("\x1b[1;31mred\x1b[0m\x1b(B\x9b2K", "red"),
        ("\x1b]8;;http://a\x1b\\link\x1b]8;;\x07", "link"),
        ("a\x07\x7f\x80\x0cb\x1b", "ab"),
        ("\ufeffa\t\r\n\u2028\u2029\x85é\x07", "\ufeffa\t\r\n\u2028\u2029\x85é"),
    ],
)
def test_printable(text, clean):
    assert printable(text) == clean
    assert printable(clean) is clean


def test_plain_text_compiles_no_pattern():
    program = (
        "from fleetmem.core.redaction import Redactor, spans\n"
        "Redactor().redact('Move jellyfin to port 8920.')\n"
        "print(spans.compiled.cache_info().currsize)"
    )
    source_root = Path(fleetmem.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=source_root) == b"0\n"
