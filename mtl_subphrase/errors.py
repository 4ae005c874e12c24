"""The one exception that commands show without a traceback."""


class UserError(ValueError):
    """A mistake that the user can mend. The message names the cause and the cure."""
