"""The firewall as an HTTP service. It needs the `server` extra."""

try:
    from firewall_sdk.server._process import serve
except ModuleNotFoundError as error:
    raise ImportError(
        f"the service needs the server extra, as {error.name} is missing: "
        'run pip install ".[server]" in the source folder'
    ) from error

__all__ = ["serve"]
