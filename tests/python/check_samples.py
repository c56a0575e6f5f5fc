"""Passes responses recorded from real instances through `firn map`, and checks each event.

The folder named on the command line holds files called TABLE.SOURCE.json, with `display` in the name of
those that have display values only. They are not part of this project.
"""

import json
import re
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness import firn, json_lines, write_config

HOST = "recorded.invalid"
TYPES = {"sys_user": "Person", "kb_knowledge": "CreativeWork"}
OPENERS = {
    "incident": "caller_id",
    "problem": "opened_by",
    "change_request": "requested_by",
    "sc_req_item": "requested_for",
}
Row = dict[str, Any]


def raw(row: Row, field: str) -> str:
    cell = row.get(field)
    return (cell.get("value") if isinstance(cell, dict) else cell) or ""


def label(row: Row, field: str) -> str:
    cell = row.get(field)
    return (isinstance(cell, dict) and cell.get("display_value")) or raw(row, field)


def emits(table: str, row: Row) -> bool:
    if table == "kb_knowledge":
        return raw(row, "workflow_state") == "published" and raw(row, "valid_to") >= f"{datetime.now(UTC):%F}"
    return table != "sys_user" or raw(row, "active") == "true"


def expected_edges(table: str, row: Row) -> set[tuple[str, str, str]]:
    def entity(of: str, field: str) -> str:
        return raw(row, field) and f"servicenow:{HOST}:{of}:{raw(row, field)}"

    own = entity(table, "sys_id")
    edges = {(entity("sys_user", "author"), "AUTHORED", own)}
    if table in OPENERS:
        edges.add((entity("sys_user", "assigned_to"), "ASSIGNED_TO", own))
        edges.add((entity("sys_user", OPENERS[table]) or entity("sys_user", "opened_by"), "OPENED", own))
    if table == "incident":
        edges.add((own, "RELATED_TO", entity("problem", "problem_id")))
        edges.add((own, "RELATED_TO", entity("change_request", "rfc")))
    if table in ("change_request", "sc_req_item") and raw(row, "approval") in ("approved", "rejected"):
        edges.add((own, "DECIDED_ON", f"{own}:approval"))
    return {edge for edge in edges if all(edge)}


def check_event(table: str, row: Row, event: Row) -> None:
    entity = event["entity"]
    assert entity["id"] == f"servicenow:{HOST}:{table}:{raw(row, 'sys_id')}"
    assert entity["type"] == TYPES.get(table, "Issue")
    assert entity["name"] == (raw(row, "number") or raw(row, "name") or raw(row, "user_name"))
    assert event["occurred_at"] == raw(row, "sys_updated_on").replace(" ", "T") + "Z"
    assert event["title"] == (raw(row, "short_description") or entity["name"])
    assert {(edge["from"], edge["type"], edge["to"]) for edge in event["edges"]} == expected_edges(table, row)
    if table in OPENERS:
        assert raw(row, "description") in event["content"] and raw(row, "close_notes") in event["content"]
        for field in ("state", "priority", "impact", "urgency"):
            assert entity["properties"].get(field, "") == label(row, field)
    elif table == "kb_knowledge":
        assert not re.search(r"</?(p|span|div|li|td)\b|&nbsp;", event["content"])
        assert bool(event["content"]) == bool(re.sub(r"<[^>]*>|\s", "", raw(row, "text")))
    else:
        assert entity["properties"].get("email", "") == raw(row, "email")


def check_file(folder: Path, table: str, file: Path) -> None:
    rows = json.loads(file.read_text())["result"]
    ran = firn(folder, "map", "acme", table, str(file))
    if "display" in file.name:
        assert (ran.returncode, ran.stdout, ran.stderr.count("display values only")) == (1, "", len(rows)), (
            ran
        )
    else:
        assert ran.returncode == 0, ran.stderr
        for row, event in zip(
            (row for row in rows if emits(table, row)), json_lines(ran.stdout), strict=True
        ):
            check_event(table, row, event)
    print(f"{file.name}: {ran.stderr.splitlines()[-1]}")


def main() -> None:
    samples = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        write_config(Path(folder), f"https://{HOST}")
        for table in (*TYPES, *OPENERS):
            files = sorted(samples.glob(f"{table}.*.json"))
            assert files, f"{samples} has no recording of {table}"
            for file in files:
                check_file(Path(folder), table, file)


if __name__ == "__main__":
    main()
