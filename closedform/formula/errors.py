"""Bad input, and the ways in which a formula can fail to have a value."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the place."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows these lines in place of our call stack, which says nothing about the input."""
        return [f"InputError: {self}"]


class NoValue(ArithmeticError):
    """A formula has no finite value that we can give. `sign` is +1 or -1 where it is known to be that infinity."""

    def __init__(self, reason: str, sign: int = 0) -> None:
        super().__init__(reason, sign)
        self.reason = reason
        self.sign = sign

    def __str__(self) -> str:
        return self.reason


class Divergent(NoValue):
    """An integral, sum, product or limit has no finite value, or the formula is literally infinite."""


class Undefined(NoValue):
    """The point is outside the formula's domain: 0/0, log 0, a pole."""


class Undecided(NoValue):
    """Our methods do not settle the value. This says nothing about the formula."""
