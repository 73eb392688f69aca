"""Applies the built-in rules, the user's patterns and the blocklist to a text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from fleetmem.core.errors import FleetmemError
from fleetmem.core.redaction.blocklist import BlockedSecret
from fleetmem.core.redaction.characters import printable
from fleetmem.core.redaction.escapes import Unescaped
from fleetmem.core.redaction.spans import MARKER, Span, outside_markers, replace_spans
from fleetmem.core.redaction.tags import strip_private

# A removal can join its neighbours into something new, so redaction repeats until nothing changes.
# Real text settles in two or three passes; the limit keeps the time linear on any text.
_MOST_PASSES = 12
_LABELS_KEPT = 256


class Redactor:
    """`patterns` are the user's regular expressions; `blocked` holds results of `fingerprint`."""

    def __init__(self, patterns: Sequence[str] = (), blocked: Sequence[str] = ()) -> None:
        self._patterns = [_user_pattern(pattern) for pattern in patterns]
        self._blocked = [BlockedSecret(record) for each in blocked for record in each.split("+")]
        # For paths and the names of tools, which a session repeats all the time.
        self.redact_label = lru_cache(maxsize=_LABELS_KEPT)(self.redact)

    @cached_property
    def _find_secrets(self) -> Callable[[str], list[Span]]:
        from fleetmem.core.redaction.rules import find_secrets  # most syncs have nothing to redact

        return find_secrets

    def redact(self, text: str, keep_tags: bool = False) -> str:
        """The text without private regions, and with a marker for each secret. Idempotent.

        A note's regions follow other rules, so its callers `keep_tags` and see to them.
        """
        text = printable(text)
        is_plain = "\\" not in text and "<" not in text and "&" not in text
        if is_plain and not (self._patterns or self._blocked or self._find_secrets(text)):
            return text  # nearly every text: spare it the view and the passes
        for _ in range(_MOST_PASSES):
            redacted = self._one_pass(text, keep_tags)
            if redacted == text:
                return text
            text = redacted
        return MARKER

    def _one_pass(self, text: str, keep_tags: bool) -> str:
        view = Unescaped(text)
        if not keep_tags and ("<" in text or "&" in text):
            public = strip_private(view)
            if public != text:
                return public
        spans = [view.secret_span(span) for span in self._find_secrets(view.text)]
        if self._patterns or self._blocked:
            spans += self._find_users_secrets(text)
            if view.text != text:
                spans += map(view.original_span, self._find_users_secrets(view.text))
        return replace_spans(text, outside_markers(text, spans), MARKER) if spans else text

    def _find_users_secrets(self, text: str) -> Iterator[Span]:
        for secret in self._blocked:
            yield from secret.find(text)
        for pattern in self._patterns:
            for match in pattern.finditer(text):
                if "secret" not in pattern.groupindex or match["secret"] is None:
                    yield match.span()
                elif not match["secret"].replace("\\", "").startswith(MARKER):
                    yield match.span("secret")


def _user_pattern(pattern: str) -> re.Pattern[str]:
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise FleetmemError(
            f"The redaction pattern '{pattern}' is not a valid regular expression: {error}.",
            "Correct it or remove it.",
        ) from error
    if expression.search(""):
        raise FleetmemError(
            f"The redaction pattern '{pattern}' matches the empty string.",
            "Make it need at least one character, for example with + in place of *.",
        )
    return expression
