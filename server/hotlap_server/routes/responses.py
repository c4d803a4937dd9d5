"""Responses that cost the event loop little."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import Response
from fastapi.responses import StreamingResponse

from hotlap.wire.channel import PIECE_BYTES


class Download(StreamingResponse):
    """In pieces, since one write of a long race's file would hold up a tick."""

    media_type = "application/octet-stream"

    def __init__(self, content: bytes, filename: str = "", status_code: int = 200) -> None:
        async def pieces() -> AsyncIterator[bytes]:
            for at in range(0, len(content), PIECE_BYTES):
                yield content[at : at + PIECE_BYTES]
                await asyncio.sleep(0)

        disposition = f'attachment; filename="{filename}"'
        headers = {"Content-Disposition": disposition, "Content-Length": str(len(content))}
        super().__init__(pieces(), status_code, headers)


def json_response(encoded: bytes, status: int = 200) -> Response:
    return Response(encoded, status, media_type="application/json")
