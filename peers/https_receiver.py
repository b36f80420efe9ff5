"""A webhook's receiver on HTTPS, and a proxy that leads every tunnel to it. Both are on loopback.

Usage: https_receiver.py FOLDER

It writes its CA to FOLDER/ca.pem and prints both ports. Then it prints a line for each tunnel and each post.
"""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

from private_ca import tls_context


def say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


async def head(reader: asyncio.StreamReader) -> tuple[str, dict[str, str]]:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    pairs = (line.split(": ", 1) for line in lines)
    return first, {name.lower(): value for name, value in pairs}


async def receive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    _, headers = await head(reader)
    event = json.loads(await reader.readexactly(int(headers["content-length"])))
    say(host=headers["host"], type=event["type"])
    writer.write(b"HTTP/1.1 204 OK\r\nconnection: close\r\n\r\n")
    writer.close()


async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer):
        while piece := await reader.read(65536):
            writer.write(piece)


async def serve(folder: Path) -> None:
    receiver = await asyncio.start_server(
        receive, "127.0.0.1", 0, ssl=tls_context(folder)
    )
    port = receiver.sockets[0].getsockname()[1]

    async def tunnel(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        say(tunnel=(await head(reader))[0])
        inward, onward = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, onward), copy(inward, writer))

    proxy = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    say(receiver=port, proxy=proxy.sockets[0].getsockname()[1])
    await proxy.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1])))
