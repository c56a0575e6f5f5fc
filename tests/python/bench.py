"""Benchmarks Firn beside its peers on the stand-in, and prints Markdown tables.

Name the parts to run, or none for all of them.
"""

import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from chart import bar_chart
from harness import BINARIES, FIRN, StandIn, Usage, firn, json_lines, measure, stand_in

PEER = str(Path(__file__).with_name("peer.py"))
SYNC = (FIRN, "sync", "--since", "all")
COMPANY = "--users 2000 --problems 2000 --changes 2000"
COST_MODEL = "--cost-model --concurrency 8"
KINDS = {"incident": "incidents", "kb_knowledge": "knowledge"}
# The fields that Firn reads, so that every client fetches the same bytes.
FIELDS = {
    "incident": "sys_id,sys_updated_on,sys_mod_count,number,short_description,description,close_notes,state,"
    "priority,impact,urgency,assignment_group,category,assigned_to,assigned_to.email,caller_id,"
    "caller_id.email,opened_by,opened_by.email,problem_id,rfc",
    "kb_knowledge": "sys_id,sys_updated_on,sys_mod_count,workflow_state,valid_to,number,short_description,"
    "text,author,author.email,kb_knowledge_base,kb_category",
}
PASSES = 3


@dataclass
class Run:
    client: str
    used: Usage
    rows_lost: int


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*("---" for _ in columns))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def run_firn(instance: StandIn, table: str = "incident", since: str = "all") -> Run:
    instance.write_config(KINDS[table], max_in_flight=8)
    instance.forget_copy()
    # This compiles the component, and caches it.
    firn(instance.folder, "plugin", "inspect", "servicenow")
    used = measure(instance.folder, (*SYNC[:-1], since))
    held = json_lines(firn(instance.folder, "status", "--json").stdout)[0]["streams"][0]["rows"]
    # Drafts and retired articles are left out on purpose, so only incidents can be counted as lost.
    return Run("Firn", used, instance.readable_rows[table] - held if table == "incident" else 0)


def run_peer(
    instance: StandIn, client: str, page_size: int, table: str = "incident", display: str = "all"
) -> Run:
    options = ("--page-size", str(page_size), "--display", display)
    used = measure(
        instance.folder, (sys.executable, PEER, client, instance.url, table, FIELDS[table], *options)
    )
    return Run(
        f"{client}, {page_size:,} a page", used, instance.readable_rows[table] - len(dumped_ids(instance))
    )


def dumped_ids(instance: StandIn) -> set[str]:
    with (instance.folder / "dump.jsonl").open() as dump:
        ids = (json_lines(line)[0]["sys_id"] for line in dump)
        return {cell["value"] if isinstance(cell, dict) else cell for cell in ids}


def cheapest(runs: Iterable[Run]) -> Run:
    return min(runs, key=lambda run: run.used.cpu_seconds)


def backfill() -> None:
    floor = 1.2 + 100_000 * 22 * 0.063e-3 / 8
    heading(
        "100,000 incidents under the cost model",
        "Stamps",
        "Client",
        "Time",
        "× floor",
        "CPU",
        "Memory",
        "Lost",
    )
    for stamps, since in (
        ("even", "all"),
        ("even", "40d"),
        ("one-second", "all"),
        ("mostly-last-day", "40d"),
    ):
        with stand_in(f"--incidents 100000 {COMPANY} {COST_MODEL} --stamps {stamps}") as instance:
            runs = [run_firn(instance, since=since)]
            runs[0].client += f", since {since}"
            if (stamps, since) == ("even", "all"):
                tried = (run_peer(instance, "snowloader", size) for size in (2500, 4200, 6250))
                runs += [min(tried, key=lambda run: run.used.seconds), run_peer(instance, "pysnc", 10_000)]
                write_chart(runs)
        for run in runs:
            used = run.used
            times = (f"{used.seconds:.1f} s", f"{used.seconds / floor:.2f}", f"{used.cpu_seconds:.1f} s")
            row(stamps, run.client, *times, f"{used.peak_mb:.0f} MB", f"{run.rows_lost:,}")


def write_chart(runs: list[Run]) -> None:
    panels = {
        "Time (s)": [run.used.seconds for run in runs],
        "CPU (s)": [run.used.cpu_seconds for run in runs],
        "Peak memory (MB)": [run.used.peak_mb for run in runs],
    }
    chart = bar_chart([run.client.split(",")[0] for run in runs], panels)
    (BINARIES / "backfill.svg").write_text(chart)


def cpu() -> None:
    columns = (
        "Rows",
        "Firn",
        "snowloader",
        "Firn ÷ snowloader",
        "snowloader, no labels",
        "pysnc",
        "Firn's memory",
    )
    heading("Rows per CPU-second", *columns)
    for name, table, rows, options in (
        ("incidents", "incident", 100_000, "--incidents"),
        ("incidents", "incident", 2_000, "--incidents"),
        ("wide incidents", "incident", 30_000, "--wide-rows --incidents"),
        ("articles", "kb_knowledge", 30_000, "--articles"),
        ("articles", "kb_knowledge", 500, "--articles"),
    ):
        with stand_in(f"{COMPANY} {options} {rows}") as instance:
            # Taking turns spreads the machine's moods over both.
            turns = [
                (run_firn(instance, table), run_peer(instance, "snowloader", size, table))
                for size in (2500, 5000, 10_000)
            ]
            ours, theirs = (cheapest(runs) for runs in zip(*turns, strict=True))
            others = (
                run_peer(instance, "snowloader", 5000, table, "false"),
                run_peer(instance, "pysnc", 5000, table),
            )
        rates = [f"{rows / run.used.cpu_seconds:,.0f}" for run in (ours, theirs, *others)]
        ratio = f"{theirs.used.cpu_seconds / ours.used.cpu_seconds:.2f}"
        row(
            f"{rows:,} {name}",
            *rates[:2],
            ratio,
            *rates[2:],
            f"{max(run.used.peak_mb for run, _ in turns):.0f} MB",
        )


def loss() -> None:
    heading("Rows lost of 20,000 incidents", "The instance", "Firn", "snowloader", "pysnc")
    for trouble, option in (
        ("hides a tenth", "--hidden-share 0.1"),
        ("deletes 1,000 meanwhile", "--churn 100"),
    ):
        lost = []
        for client in ("firn", "snowloader", "pysnc"):
            with stand_in(f"--incidents 20000 {option}") as instance:
                if client == "firn":
                    run_firn(instance)
                    events = json_lines(firn(instance.folder, "events").stdout)
                    delivered = {event["entity"]["id"].split(":")[-1] for event in events}
                else:
                    run_peer(instance, client, 1000)
                    delivered = dumped_ids(instance)
                # The instance is still by now, so a second reading shows what should have arrived.
                run_peer(instance, "snowloader", 10_000)
                lost.append(f"{len(dumped_ids(instance) - delivered):,}")
        row(trouble, *lost)


def scale() -> None:
    columns = (
        "Rows",
        "Rows a second",
        "Memory",
        "Store",
        "Quiet sync, CPU",
        "show",
        "status",
        "Events a second",
    )
    heading("Scale, with no cost model", *columns, "reconcile")
    for rows in (100_000, 1_000_000):
        with stand_in(f"--incidents {rows} {COMPANY}") as instance:
            used = run_firn(instance).used
            quiet, show, status, events = (
                min((measure(instance.folder, command) for _ in range(PASSES)), key=lambda used: used.seconds)
                for command in (SYNC, (FIRN, "show", "INC0010001"), (FIRN, "status"), (FIRN, "events"))
            )
            reconcile = measure(instance.folder, (FIRN, "reconcile"))
            row(
                *(f"{rows:,}", f"{rows / used.seconds:,.0f}", f"{used.peak_mb:.0f} MB"),
                f"{(instance.folder / 'firn.db').stat().st_size / 1e6:,.0f} MB",
                *(
                    f"{seconds * 1000:.0f} ms"
                    for seconds in (quiet.cpu_seconds, show.seconds, status.seconds)
                ),
                *(f"{rows / events.seconds:,.0f}", f"{reconcile.seconds:.1f} s, {reconcile.peak_mb:.0f} MB"),
            )


def sandbox() -> None:
    heading("The component against native code, CPU a row", "Page", "Component", "Native", "Ratio")
    for page in json_lines(subprocess.check_output([BINARIES / "firn-bench"], text=True)):
        component, native = page["component_us"], page["native_us"]
        name = f"{page['rows']:,} {'wide ' * page['wide']}{page['kind'].replace('knowledge', 'articles')}"
        row(name, f"{component:.1f} µs", f"{native:.1f} µs", f"{component / native:.2f}")


PARTS: dict[str, Callable[[], None]] = {part.__name__: part for part in (backfill, cpu, loss, scale, sandbox)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
