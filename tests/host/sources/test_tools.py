from fleetmem.host.sources.qwen_code.chat import snapshot_text
from fleetmem.host.sources.tools import describe


def test_a_tools_path_is_given_once():
    read = {"type": "tool", "name": "Read", "text": "", "path": "/a.yml"}
    assert describe("Read", {"file_path": "/a.yml"}) == [read]
    grep = {"type": "tool", "name": "Grep", "text": "port", "path": "/a.yml"}
    assert describe("Grep", {"pattern": "port", "path": "/a.yml"}) == [grep]


def test_a_snapshot_loses_its_own_tags_and_no_others():
    snapshot = """<state_snapshot>
        <overall_goal>Move <host_name></overall_goal>
        <private>Mine</private>
    </state_snapshot>"""
    assert snapshot_text(snapshot) == "Overall goal: Move <host_name>\n<private>Mine</private>"
