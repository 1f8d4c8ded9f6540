"""The settings of reviews."""

import asyncio

from fastapi import Response

from twiceshy.server.pages.visit import Visit
from twiceshy_core.review.settings import ADJUSTABLE, ReviewSettings


def show(visit: Visit) -> Response:
    settings = visit.services.reviews.settings()
    saved = {name: _written(settings, name) for name in ADJUSTABLE}
    typed = visit.form.get("action") == "save"
    return visit.render(
        "settings",
        settings=settings,
        adjustments=visit.services.reviews.adjustments(),
        values=_typed(visit) if typed else saved,
        shown={name: visit.form.get(f"was_{name}", "") for name in ADJUSTABLE} if typed else saved,
    )


async def save(visit: Visit) -> Response:
    """Only what this person edited is sent, so the rest still follows the config, or another owner's change."""
    changes: dict[str, str | None]
    if visit.action("save", "reset") == "reset":
        changes = dict.fromkeys(await asyncio.to_thread(visit.services.reviews.adjustments))
    else:
        changes = {name: text for name, text in _typed(visit).items() if text != visit.form.get(f"was_{name}")}
    if changes:
        await visit.services.reviews.change_settings(changes, visit.person)
    return visit.redirect(visit.link("/reviews/settings"), "The settings are saved.")


def _written(settings: ReviewSettings, name: str) -> str:
    value = getattr(settings, name)
    return ", ".join(value) if isinstance(value, tuple) else str(value)


def _typed(visit: Visit) -> dict[str, str]:
    """A browser sends nothing for a box that is not ticked."""
    boxes = {name for name, field in ReviewSettings.model_fields.items() if field.annotation is bool}
    return {name: visit.form.get(name, "False" if name in boxes else "").strip() for name in ADJUSTABLE}
