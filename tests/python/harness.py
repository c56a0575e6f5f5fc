"""Runs the stand-in and other programs, and measures what they use."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARIES = Path(os.environ.get("FIRN_BINARIES", Path(__file__).parents[2] / "target/debug")).resolve()
FIRN = str(BINARIES / "firn")


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mb: float


@dataclass
class StandIn:
    folder: Path
    url: str
    readable_rows: dict[str, int]

    def write_config(self, kinds: str = "", max_in_flight: int = 4) -> None:
        write_config(self.folder, self.url, kinds, max_in_flight)

    def forget_copy(self) -> None:
        for file in self.folder.glob("firn.db*"):
            if file.is_file():
                file.unlink()


def write_config(folder: Path, url: str, kinds: str = "", max_in_flight: int = 4) -> None:
    (folder / "firn.toml").write_text(f"""
        [sensors.acme]
        sensor_type = "servicenow"
        credential = {{ file = "secret.json" }}
        network = {{ allow_private = true, ca_file = "ca.pem" }}
        max_in_flight = {max_in_flight}
        config = {{ instance_url = "{url}", enabled_objects = "{kinds}" }}
    """)


@contextmanager
def stand_in(options: str) -> Iterator[StandIn]:
    """Serves an instance, with a folder that holds its certificate, its credential and a config."""
    with tempfile.TemporaryDirectory(prefix="firn-") as name:
        folder = Path(name)
        command = [str(BINARIES / "firn-instance"), "--ca-file", str(folder / "ca.pem"), *options.split()]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdout is not None
            ready = json.loads(server.stdout.readline())
            (folder / "secret.json").write_text(
                json.dumps({key: ready[key] for key in ("username", "password")})
            )
            instance = StandIn(folder, ready["url"], ready["readable_rows"])
            instance.write_config()
            yield instance


def firn(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([FIRN, *arguments], cwd=folder, capture_output=True, text=True, check=False)


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line]


def measure(folder: Path, command: Sequence[str]) -> Usage:
    """Runs a command that must succeed, discarding its output."""
    # The requests library would prefer these to the stand-in's certificate.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_CA_BUNDLE")}
    launcher = [sys.executable, "-S", str(Path(__file__).with_name("launch.py")), *command]
    ran = subprocess.run(launcher, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{ran.stderr}")
    return Usage(*map(float, ran.stdout.split()))
