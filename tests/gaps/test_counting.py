import json
import subprocess

import anyio
import pytest

from opsherpa.errors import BadInputError, StoreError
from opsherpa.store.database import FILE_NAME
from opsherpa.tools.replies import as_text
from tests.support.clients import COMMAND, stdio_client


def test_a_miss_is_counted_and_an_answer_is_not(call):
    call("kb_search", query="DataCopyPad")
    first = call("kb_search", query="Sourdough starter?")["gap"]
    again = call("gap_log", query="  sourdough   STARTER", family="Reduction", note="asked twice")
    assert (first["count"], again) == (1, {"id": first["id"], "count": 2})
    (gap,) = call("gap_report")["gaps"]
    assert (gap["family"], gap["kind"], gap["status"], gap["count"]) == (
        "reduce",
        "guide_missing",
        "open",
        2,
    )
    assert (gap["queries"], gap["notes"]) == (
        ["Sourdough starter?", "sourdough   STARTER"],
        ["asked twice"],
    )


def test_different_questions_stay_apart(call):
    queries = ["error 507011", "error 507012", "精度不对", "精度对不", "???", "!!!"]
    ids = {call("gap_log", query=query)["id"] for query in queries}
    ids.add(call("gap_log", query="error 507011", kind="page_wrong")["id"])
    assert len(ids) == 7


def test_the_report_ranks_filters_and_pages(call):
    assert call("gap_report") == {"total": 0, "gaps": [], "next_offset": None}
    for query, family, times in (("a", "fa", 1), ("b", "rnn", 3), ("c", "fa", 2)):
        for _ in range(times):
            call("gap_log", query=query, family=family)

    def listed(**arguments):
        result = call("gap_report", **arguments)
        return (
            "".join(gap["queries"][0] for gap in result["gaps"]),
            result["total"],
            result["next_offset"],
        )

    assert listed() == listed(status="all") == ("bca", 3, None)
    assert listed(family="attention") == ("ca", 2, None)
    assert listed(limit=1, offset=1) == ("c", 3, 2)
    assert listed(status="resolved") == ("", 0, None)


def test_long_questions_do_not_swell_the_report(call):
    for number in range(25):
        call("gap_log", query=f"{number} " + "长" * 5000, note="注" * 3000)
    result = call("gap_report")
    assert (len(as_text(result).encode()) < 10_000, result["total"]) == (True, 25)


def test_an_unknown_kind_lists_the_kinds(call):
    with pytest.raises(BadInputError, match="guide_missing"):
        call("gap_log", query="x", kind="other")


def test_search_answers_when_the_store_cannot_be_written(call, home):
    (home / FILE_NAME).write_bytes(b"not a database" * 100)
    result = call("kb_search", query="avoid bank conflicts in CUDA")
    assert (result["status"], result["gap"]["saved"], result["gap"]["count"]) == (
        "weak",
        False,
        None,
    )
    assert result["hits"]
    assert result["warnings"][0].startswith("The gap was not saved")
    with pytest.raises(StoreError, match="not saved"):
        call("gap_log", query="x")
    assert (home / FILE_NAME).read_bytes() == b"not a database" * 100


@pytest.mark.anyio
async def test_six_servers_count_exactly(call):
    counts = []

    async def log_25_times():
        async with stdio_client() as client:
            for _ in range(25):
                counts.append(
                    (await client.call_tool("gap_log", {"query": "same gap"})).structured_content[
                        "count"
                    ]
                )

    async with anyio.create_task_group() as group:
        for _ in range(6):
            group.start_soon(log_25_times)
    assert sorted(counts) == list(range(1, 151))
    assert [gap["count"] for gap in call("gap_report")["gaps"]] == [150]


def test_an_acknowledged_gap_survives_kill_9(call):
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "0"},
    }
    log = {"method": "tools/call", "params": {"name": "gap_log", "arguments": {"query": "kept"}}}
    with subprocess.Popen(
        [*COMMAND, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def send(message):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)

        send({"id": 0, "method": "initialize", "params": hello})
        assert json.loads(server.stdout.readline())["id"] == 0
        send({"method": "notifications/initialized"})
        for number in range(1, 41):
            send({"id": number} | log)
        # The rest are still being written when the server dies.
        acknowledged = max(
            json.loads(server.stdout.readline())["result"]["structuredContent"]["count"]
            for _ in range(10)
        )
        server.kill()
    (gap,) = call("gap_report")["gaps"]
    assert 10 <= acknowledged <= gap["count"] <= 40
    assert call("gap_log", query="kept")["count"] == gap["count"] + 1
