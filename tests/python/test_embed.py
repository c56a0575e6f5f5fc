"""The library's example runtime loads the component, keeps its own cursors and receives events."""

import json
import os
import subprocess
import unittest

from harness import BINARIES, json_lines, stand_in

COMPONENT = BINARIES.parent / "guests/wasm32-unknown-unknown/guest/firn_servicenow_sensor.wasm"


class Embedding(unittest.TestCase):
    def test_every_row_arrives_once_over_two_runs(self) -> None:
        with stand_in("--incidents 1200") as instance:
            config = json.dumps({"instance_url": instance.url, "enabled_objects": "incidents"})
            command = [str(BINARIES / "examples/embed"), str(COMPONENT), config, "cursors.json", "ca.pem"]
            environment = os.environ | {"CREDENTIAL": (instance.folder / "secret.json").read_text()}
            first, second = (
                json_lines(subprocess.check_output(command, cwd=instance.folder, env=environment, text=True))
                for _ in range(2)
            )
        self.assertEqual(
            (len(first), len({event["entity"]["id"] for event in first}), second), (1200, 1200, [])
        )
