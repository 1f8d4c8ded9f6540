"""`init`: the files to start from."""

import json
from importlib.resources import files
from pathlib import Path

from twiceshy.init.draft import draft, ticket
from twiceshy.init.survey import survey
from twiceshy_core.config.settings import Config
from twiceshy_core.model import InputError


def schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Config.model_json_schema(), indent=1) + "\n"


def init(config: Path) -> None:
    if config.exists():
        raise InputError(f"{config}: already exists, and was left as it is")
    config.parent.mkdir(parents=True, exist_ok=True)
    found = survey(config.parent)
    contents = {
        config: draft(found) if found else files("twiceshy.cli").joinpath("starter.yaml").read_text(),
        config.with_name("twiceshy.schema.json"): schema(),
        config.with_name("ticket.yaml"): ticket(found.name if found else "billing"),
    }
    for path, content in contents.items():
        if not path.exists():
            path.write_text(content)
            print(f"Wrote {path}")
    todo = "Put your own commands in the config."
    if found:
        todo = f"It is drafted from {', '.join(found.sources)}. Check each line that is marked as a guess."
    print(
        f"{todo}\nThen put a real revision in ticket.yaml, and try `twiceshy doctor` and `twiceshy plan ticket.yaml`."
    )
