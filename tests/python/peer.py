"""Dumps a table as JSON Lines with another ServiceNow client. Run it in a stand-in's folder."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def read_with_snowloader(options: argparse.Namespace, login: dict[str, Any]) -> Iterator[Any]:
    from snowloader import SnowConnection

    connection = SnowConnection(
        "https://unused.invalid",
        page_size=options.page_size,
        display_value=options.display,
        verify="ca.pem",
        **login,
    )
    # Its constructor refuses an IP address.
    connection.instance_url = options.url
    return connection.concurrent_get_records(options.table, fields=options.fields.split(","), max_workers=8)


def read_with_pysnc(options: argparse.Namespace, login: dict[str, Any]) -> Iterator[Any]:
    from pysnc import ServiceNowClient

    client = ServiceNowClient(options.url, (login["username"], login["password"]), verify="ca.pem")
    records = client.GlideRecord(options.table, batch_size=options.page_size)
    records.fields = options.fields
    records.query()
    return (record.serialize(display_value="both") for record in records)


def main() -> None:
    readers = {"snowloader": read_with_snowloader, "pysnc": read_with_pysnc}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("client", choices=readers)
    for name in ("url", "table", "fields"):
        parser.add_argument(name)
    parser.add_argument("--page-size", type=int, default=100)
    parser.add_argument("--display", default="all")
    options = parser.parse_args()
    with Path("dump.jsonl").open("w") as dump:
        for row in readers[options.client](options, json.loads(Path("secret.json").read_text())):
            dump.write(json.dumps(row) + "\n")


if __name__ == "__main__":
    main()
