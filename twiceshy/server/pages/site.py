"""The pages."""

from fastapi import FastAPI

from twiceshy.desk import Desk
from twiceshy.server.access import Access


def add_to(app: FastAPI, desk: Desk, access: Access) -> None:
    pass


def sign_in_link(address: str, token: str) -> str:
    return f"{address}/sign-in?token={token}"
