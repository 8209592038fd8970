"""uvicorn's quick HTTP parser, which by itself would keep headers of any length in memory."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from firewall_sdk.server import _limits


class BoundedProtocol(HttpToolsProtocol):
    _bytes_since_body = 0

    def data_received(self, data: bytes) -> None:
        self._bytes_since_body += len(data)
        super().data_received(data)
        if self._bytes_since_body > _limits.HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"the headers are larger than {_limits.HEADER_BYTES:,} bytes")

    def on_body(self, body: bytes) -> None:
        self._bytes_since_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._bytes_since_body = 0
        super().on_message_complete()
