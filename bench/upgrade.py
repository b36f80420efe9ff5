"""Times the upgrade of a large store of release 0.1 and, with BENCH_POSTGRES, its move and an upgrade there.

The store is the released one of the tests, filled up with copies of one invoice.
"""

import argparse
import contextlib
import os
import sqlite3
import subprocess
import zipfile
from pathlib import Path

from run import KWIT, ROOT, Variables, measure, postgres, site

STORES = ROOT / "crates/kwit/tests/stores"
SECRET_KEY = "a3dpdC1maXh0dXJlLWtleS1hbmQtbm90LXNlY3JldCE="


def unpack(engine: str, variables: Variables) -> Path:
    """Gives the folder that it is in, and points `variables` to its data folder."""
    folder = Path(variables["KWIT_DATA_DIR"])
    with zipfile.ZipFile(STORES / f"0.1.0-{engine}.zip") as archive:
        archive.extractall(folder)
    variables["KWIT_DATA_DIR"] = str(folder / "data")
    return folder


def timed(name: str, arguments: list[str], variables: Variables) -> None:
    os.sync()
    print(f"{name}: {measure([KWIT, *arguments], variables)[0]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--invoices", type=int, default=1_000_000)
    count = parser.parse_args().invoices
    copies = (STORES / "copies.sql").read_text().replace("COPIES", str(count))

    with site(KWIT_SECRET_KEY=SECRET_KEY) as variables:
        file = unpack("sqlite", variables) / "data/kwit.db"
        with contextlib.closing(sqlite3.connect(file)) as store:
            store.executescript("PRAGMA journal_mode = OFF;" + copies)
        before = file.stat().st_size
        timed(f"{count:,} invoices, upgrade on SQLite", ["status"], variables)
        print(
            f"  {before / 1e9:.2f} GB before, {file.stat().st_size / 1e9:.2f} GB after"
        )
        if "BENCH_POSTGRES" not in os.environ:
            return
        with postgres() as url:
            timed("move to PostgreSQL", ["move", "--to", url], variables)

    with (
        postgres() as url,
        site(KWIT_SECRET_KEY=SECRET_KEY, KWIT_DATABASE_URL=url) as variables,
    ):
        dump = unpack("postgres", variables) / "postgres.sql"
        for step in (["--file", str(dump)], ["--command", copies]):
            psql = ["psql", "--set", "ON_ERROR_STOP=1", url, *step]
            subprocess.run(psql, check=True, stdout=subprocess.DEVNULL)
        timed("upgrade on PostgreSQL", ["status"], variables)


if __name__ == "__main__":
    main()
