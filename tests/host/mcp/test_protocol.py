"""Raw frames, to the real program. The official client is in tests/aggregator/test_mcp.py."""

import json

import pytest

from fleetmem.host.mcp import server, stdio
from fleetmem.host.mcp.server import Server
from tests.support.recalling import run_program


def request(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


@pytest.mark.parametrize(
    ("asked", "agreed"),
    [
        *((version, version) for version in server.VERSIONS),
        ("2099-01-01", "2025-11-25"),
        (None, "2025-11-25"),
        ({}, "2025-11-25"),
    ],
)
def test_a_known_version_is_agreed_and_any_other_gets_our_newest(asked, agreed):
    result = Server().answer(request("initialize", protocolVersion=asked))["result"]
    assert result["protocolVersion"] == agreed
    assert "recall" in result["instructions"]


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (request("server/discover"), -32601),
        (request("resources/list"), -32601),
        (request("tools/call", name="nothing"), -32602),
        (request("tools/call", name=[]), -32602),
        ({**request("ping"), "params": [1]}, -32602),
        ({**request("ping"), "jsonrpc": "1.0"}, -32600),
        ({"jsonrpc": "2.0", "id": 1}, -32600),
        (request("ping", number=None), -32600),
        (request("ping", number=True), -32600),
        ("ping", -32600),
        ([], -32600),
    ],
)
def test_a_wrong_request_gets_its_error_code(message, code):
    assert Server().answer(message)["error"]["code"] == code


def test_notifications_and_responses_get_no_reply_in_a_batch_either():
    quiet = [{"jsonrpc": "2.0", "method": "notifications/initialized"}, {"id": 1, "result": {}}]
    assert Server().answer(quiet) is None
    assert Server().answer([*quiet, request("ping", "a")]) == [
        {"jsonrpc": "2.0", "id": "a", "result": {}}
    ]


def test_the_server_outlives_bad_frames_and_ends_with_its_input(tmp_path):
    frames = [
        b"{not json",
        b"\xff\xfe",
        b"[" * 200_000,
        b'{"jsonrpc": "2.0", "id": NaN, "method": "ping"}',
        b"x" * (2 * stdio.MAX_FRAME_BYTES + 5),
        b"",
        b"\xef\xbb\xbf" + json.dumps(request("ping", "first")).encode() + b"\r",
        json.dumps(request("tools/call", "slow", name="graph_update")).encode(),
        json.dumps(request("\ud800", "last")).encode(),
    ]
    done = run_program("mcp", stdin=b"\n".join(frames), cwd=tmp_path)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0 and not done.stderr
    assert [reply["error"]["code"] for reply in replies[:5]] == [-32700] * 4 + [-32600]
    assert sorted(reply["id"] for reply in replies[5:]) == ["first", "last", "slow"]
