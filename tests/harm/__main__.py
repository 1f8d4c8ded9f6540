"""Deploys two real applications under load in three ways, and counts what their users felt. See docs/harm.md."""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from tests.harm import tables
from tests.harm.apps import APPS
from tests.harm.arms import ARMS
from tests.harm.releases import releases_of
from tests.harm.run import OPERATOR, measure


def main() -> None:
    names = [*APPS, *(release.name for app in APPS.values() for release in releases_of(app))]
    parser = argparse.ArgumentParser(prog="python -m tests.harm", description=__doc__)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--only", nargs="+", choices=names, default=(), metavar="NAME", help=", ".join(names))
    parser.add_argument("--operator", type=float, default=OPERATOR, help="seconds until a broken release is taken back")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    start = time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="twiceshy-harm-"))
    print(f"Logs, the visitors' records and both forms of the results go to {folder}", file=sys.stderr)
    harms = measure(folder, [arm for arm in ARMS if arm in options.arms], options.only, options.operator)
    minutes = (time.monotonic() - start) / 60
    totals = {arm: tables.totals(each) for arm, each in harms.items()}
    results = {"brain": "rules", "operator": options.operator, "minutes": minutes, "totals": totals}
    results |= {"aims": tables.aims(totals), "releases": {arm: list(map(asdict, each)) for arm, each in harms.items()}}
    note = f"The brain was rules, the operator took {options.operator:g} s, and the run took {minutes:.1f} minutes."
    as_json = json.dumps(results, indent=2)
    as_text = "\n".join([*tables.headline(totals), "", *tables.by_release(harms), "", note])
    (folder / "results.json").write_text(as_json)
    (folder / "results.md").write_text(as_text)
    print(as_json if options.json else as_text)


if __name__ == "__main__":
    main()
