"""Whether a cluster could pull an image. The worker has its own view of a registry, so only a clear "no" counts."""

import re
import shutil
from contextlib import suppress

from activities.presets import verdicts
from activities.presets.tool import Failed, Tool
from activities.presets.verdicts import Verdict

_CLIENTS = {"crane": ("digest", "{}"), "skopeo": ("inspect", "--raw", "docker://{}")}


def verdict(image: str, kubectl: Tool) -> Verdict:
    if image.startswith("localhost/"):
        return verdicts.unknown("image", f"{image} is in no registry")
    if not (client := next(filter(shutil.which, _CLIENTS), None)):
        return verdicts.unknown("image", "asking the registry takes `crane` or `skopeo` on the worker's PATH")
    arguments = [word.format(image) for word in _CLIENTS[client]]
    try:
        Tool([client]).ask(*arguments)
    except Failed as failure:
        if not re.search(r"(?i)manifest[ _]unknown", str(failure)):
            return verdicts.unknown("image", f"{client} got no clear answer: {str(failure).splitlines()[-1]}")
        with suppress(Failed):  # a deployer's role often cannot read nodes
            if image in kubectl.ask("get", "nodes", "--output=jsonpath={.items[*].status.images[*].names[*]}").split():
                return verdicts.unknown("image", f"the registry lacks {image}, but a node has it")
        advice = f"Push the image, until `{client} {' '.join(arguments)}` finds it."
        return verdicts.failed("image", f"the image {image} does not exist", str(failure), advice)
    return verdicts.passed("image")
