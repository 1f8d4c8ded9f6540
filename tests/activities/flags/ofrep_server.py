"""fast-feature with a few flags, on an inherited socket. The Python of `.ci/install/ofrep` runs it."""

import socket
import sys

import uvicorn
from fast_feature.core import Flag, FlagState
from fast_feature.ofrep import OfrepRouter
from fast_feature.storage.inmemory import InMemoryFlagRepository
from fastapi import FastAPI

SWITCH = {"on": True, "off": False}
FLAGS = [
    Flag("checkout_v2", SWITCH, "off", targeting={"if": [{"==": [{"var": "environment"}, "staging"]}, "on", "off"]}),
    Flag("disabled", SWITCH, "off", FlagState.DISABLED),
    Flag("colour", {"usual": "blue"}, "usual"),
]

app = FastAPI()
app.include_router(OfrepRouter.build(InMemoryFlagRepository(FLAGS)))
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([socket.socket(fileno=int(sys.argv[1]))])
