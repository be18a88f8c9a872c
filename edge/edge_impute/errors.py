"""The two ways that input can be wrong."""


class UserError(Exception):
    """Stops a command. The message is one line, with the cause and the cure."""


class BadPacket(ValueError):
    """Stops one packet. `cause` is a fixed phrase, so that packets can be counted by it."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
