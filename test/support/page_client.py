"""A client of the web node's socket that is not a browser, and so can misbehave."""

import asyncio
import json
import struct
import time

import aiohttp

NEUTRAL = {"axes": [0] * 8, "buttons": [0] * 12}


def unpack_items(batch):
    """Return the (key, value) of each item of a batch, without its arrays."""
    items = []
    while batch:
        head_size, body_size = struct.unpack_from("<II", batch)
        head = json.loads(batch[8 : 8 + head_size])
        items.append((tuple(head["key"]), head["value"]))
        batch = batch[8 + head_size + body_size :]
    return items


class PageClient:
    """It reads only inside `receive`, so in between it is a stalled browser."""

    def __init__(self, address, ssl=True):
        self.address, self.items, self.batches = address, {}, 0
        self._loop, self._ssl = asyncio.new_event_loop(), ssl
        self._session = self._run(self._open_session())
        self.socket = None

    def get(self, path, **headers):
        async def status():
            async with self._session.get(self.address + path, headers=headers, ssl=self._ssl) as response:
                return response.status

        return self._run(status())

    def connect(self, token="", **headers):
        """Return the handshake's status: 101 if it was accepted. A header of None is left out."""
        headers = {"Origin": self.address.rstrip("/"), **headers}
        headers = {name: value for name, value in headers.items() if value is not None}
        try:
            self.socket = self._run(self._open_socket({"token": token} if token else {}, headers))
        except aiohttp.WSServerHandshakeError as refusal:
            return refusal.status
        return 101

    def send(self, kind, **fields):
        self.send_text(json.dumps({"type": kind, "time": time.monotonic(), **fields}))

    def send_text(self, text):
        self._run(self.socket.send_str(text))

    def receive(self, patience=0.02):
        """Take in a batch if one is there, and return everything shown so far."""
        try:
            message = self._run(self.socket.receive(timeout=patience))
        except asyncio.TimeoutError:
            return self.items
        if message.type is aiohttp.WSMsgType.BINARY:
            self.batches += 1
            self.items.update(unpack_items(message.data))
            self.items = {key: value for key, value in self.items.items() if value is not None}
            self.send("seen")
        return self.items

    def close(self):
        if not self._loop.is_closed():
            self._run(self._session.close())
            self._loop.close()

    async def _open_session(self):
        return aiohttp.ClientSession()

    async def _open_socket(self, query, headers):
        options = {"params": query, "headers": headers, "ssl": self._ssl, "max_msg_size": 0}
        return await self._session.ws_connect(self.address + "socket", **options)

    def _run(self, coroutine):
        return self._loop.run_until_complete(coroutine)
