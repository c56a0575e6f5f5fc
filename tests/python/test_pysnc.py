"""ServiceNow's own client reads the stand-in, and gets the rows that Firn does."""

import sys
import unittest
from pathlib import Path

from harness import firn, json_lines, measure, stand_in

PEER = str(Path(__file__).with_name("peer.py"))
TICKETS = ("incident", "problem", "change_request", "sc_req_item")
FIELDS = "sys_id,sys_updated_on,number,name,state,priority,active,workflow_state"


class SameRows(unittest.TestCase):
    def test_each_table(self) -> None:
        with stand_in("--incidents 1200") as instance:
            self.assertEqual(firn(instance.folder, "sync", "--since", "all").returncode, 0)
            events = json_lines(firn(instance.folder, "events").stdout)
            for table in (*TICKETS, "sys_user", "kb_knowledge"):
                measure(instance.folder, [sys.executable, PEER, "pysnc", instance.url, table, FIELDS])
                rows = json_lines((instance.folder / "dump.jsonl").read_text())
                self.assertEqual(len(rows), instance.readable_rows[table])
                if table == "sys_user":
                    rows = [row for row in rows if row["active"]["value"] == "true"]
                if table == "kb_knowledge":
                    rows = [row for row in rows if row["workflow_state"]["value"] == "published"]

                ours = {
                    e["entity"]["id"].split(":")[-1]: e for e in events if f":{table}:" in e["entity"]["id"]
                }
                self.assertEqual(set(ours), {row["sys_id"]["value"] for row in rows}, table)
                for row in rows:
                    event = ours[row["sys_id"]["value"]]
                    self.assertEqual(
                        event["occurred_at"], row["sys_updated_on"]["value"].replace(" ", "T") + "Z"
                    )
                    self.assertEqual(
                        event["entity"]["name"], row["name" if table == "sys_user" else "number"]["value"]
                    )
                    for label in ("state", "priority") if table in TICKETS else ():
                        self.assertEqual(event["entity"]["properties"][label], row[label]["display_value"])
