"""Validates the records that a host pushes: a session's header and some of its events."""

from typing import Annotated, Literal, NotRequired, cast

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from fleetmem.aggregator.validation import explain_invalid
from fleetmem.core.session import Event, Header

Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=300)]
_Word = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=40)]
_Number = Annotated[int, Field(gt=-(2**53), lt=2**53)]
_Time = Annotated[
    str,
    Field(
        pattern=r"^[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
        r"T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]Z$"
    ),
]
_Label = Annotated[str, Field(max_length=4096)]


@with_config(ConfigDict(strict=True))
class _Event(TypedDict):
    key: Annotated[str, Field(min_length=1, max_length=4096)]
    order: NotRequired[_Number]
    type: NotRequired[_Word]
    at: NotRequired[_Time | None]
    text: NotRequired[str | None]
    path: NotRequired[_Label | None]
    name: NotRequired[_Label | None]
    question: NotRequired[str | None]
    approved: NotRequired[bool | None]
    hash: NotRequired[Annotated[str, Field(pattern=r"^[0-9a-f]{4,64}$")] | None]
    failed: NotRequired[bool | None]
    exit_code: NotRequired[_Number | None]
    error: NotRequired[str | None]
    inherited: NotRequired[bool | None]
    abridged: NotRequired[bool | None]
    unfinished: NotRequired[bool | None]
    refused: NotRequired[bool | None]
    retracted: NotRequired[bool | None]
    superseded: NotRequired[bool | None]


@with_config(ConfigDict(strict=True))
class _Header(TypedDict):
    agent: _Word
    id: Name
    kind: NotRequired[Literal["main", "fork", "subagent"] | None]
    parent_id: NotRequired[Name | None]
    title: NotRequired[_Label | None]
    preview: NotRequired[_Label | None]
    cwd: NotRequired[_Label | None]
    project: NotRequired[Name | None]
    former_project: NotRequired[Name | None]
    branch: NotRequired[_Label | None]
    model: NotRequired[_Label | None]
    started_at: NotRequired[_Time | None]
    updated_at: NotRequired[_Time | None]
    steps: NotRequired[Annotated[int, Field(ge=0, lt=2**40)] | None]
    made_by: NotRequired[Literal["person", "program", "import"] | None]


class _Record(TypedDict):
    session: _Header
    events: list[_Event]


_RECORD = TypeAdapter(_Record)


def parse(line: bytes) -> tuple[Header, list[Event]]:
    """Fields that we do not know are dropped. Raises FleetmemError for any other fault."""
    try:
        record = _RECORD.validate_json(line)
    except ValidationError as error:
        raise explain_invalid(error, "field", "") from None
    return cast(Header, record["session"]), cast(list[Event], record["events"])
