"""What a policy service is measured against: an echo, and the same network behind a JSON POST."""

import sys

import numpy as np
import uvicorn
from fastapi import FastAPI, WebSocket
from pydantic import BaseModel

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.system.pauses import shorten_pauses
from hotlap.wire.hosting import address_of, listen
from hotlap_policies.drivers import load_driver

app = FastAPI()
policy = load_driver("td3").start()


class Question(BaseModel):
    state: list[float]


@app.post("/act")
async def act(question: Question) -> dict[str, list[float]]:
    return {
        "action": np.asarray(policy(np.array([question.state], np.float32), DEFAULT_BUDGET))[
            0
        ].tolist()
    }


@app.websocket("/")
async def echo(websocket: WebSocket) -> None:
    await websocket.accept()
    await websocket.send_bytes(b"\x80")
    async for frame in websocket.iter_bytes():
        await websocket.send_bytes(frame)


if __name__ == "__main__":
    policy(np.zeros((1, 9), np.float32), DEFAULT_BUDGET)
    listener = listen("127.0.0.1", 0)
    config = uvicorn.Config(
        app, ws="websockets-sansio", ws_per_message_deflate=False, log_level="error"
    )
    shorten_pauses()
    print(f"It is at ws://{address_of(listener)}", file=sys.stderr, flush=True)
    uvicorn.Server(config).run([listener])
