import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleetmem.core import wire

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=3)
)
MESSAGES = st.dictionaries(st.text(), VALUES, max_size=4)
BODIES = st.builds(lambda piece, times: piece * times, st.binary(), st.sampled_from([1, 3000]))


@given(MESSAGES, BODIES, st.integers(1, 5000))
def test_a_frame_comes_back_whatever_pieces_it_arrives_in(message, body, piece):
    stream = io.BytesIO(wire.encode(message, body) + b"next")
    assert wire.read_frame(lambda size: stream.read(min(size, piece))) == (message, body)
    assert stream.read() == b"next"


@given(MESSAGES, BODIES, st.data())
def test_a_cut_frame_is_never_taken_for_a_whole_one(message, body, data):
    frame = wire.encode(message, body)
    with pytest.raises(EOFError):
        wire.read_frame(io.BytesIO(frame[: data.draw(st.integers(0, len(frame) - 1))]).read)


@given(st.binary(), st.integers(0, 2))
def test_any_payload_is_a_message_or_a_clear_refusal(payload, flag):
    frame = len(payload).to_bytes(4, "big") + bytes([flag]) + payload
    try:
        message, _ = wire.read_frame(io.BytesIO(frame).read)
    except wire.WireError as error:
        assert error.remedy
    else:
        assert isinstance(message, dict)


def test_deep_nesting_is_refused():
    payload = b'{"a":' + b"[" * 200_000
    with pytest.raises(wire.WireError):
        wire.read_frame(io.BytesIO(len(payload).to_bytes(4, "big") + b"\0" + payload).read)
