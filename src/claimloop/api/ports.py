import socket

from claimloop.errors import ClaimloopError


def check_free(host: str, port: int) -> None:
    listen(host, port).close()


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise ClaimloopError(
            f"Port {port} on {host} cannot be used ({error}). Choose another with --port."
        ) from None
