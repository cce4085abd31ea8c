import socket

from claimloop.errors import ClaimloopError


def check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except (OSError, OverflowError) as error:
        raise ClaimloopError(
            f"Port {port} on {host} cannot be used ({error}). Choose another with --port."
        ) from None
