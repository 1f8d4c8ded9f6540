"""Slack's buttons."""

from fastapi import APIRouter

from twiceshy.desk import Desk


def router(desk: Desk) -> APIRouter:
    return APIRouter()


async def listen(desk: Desk) -> None:
    """Socket Mode, until cancelled. It returns at once if that is not configured."""
