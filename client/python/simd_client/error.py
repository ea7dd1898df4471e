"""The one exception."""


class Error(Exception):
    """A refusal by the daemon, or a failure to reach it.

    `code` is invalid, not_found, exists, limit, unavailable, faulted or internal. `path` names the key at
    fault, as in "cloths.flag.density", and is empty where there is none.
    """

    def __init__(self, code: str, message: str, path: str = "") -> None:
        super().__init__(code, message, path)  # all three, so that it survives pickling
        self.code, self.message, self.path = code, message, path

    def __str__(self) -> str:
        return self.message if self.path in self.message else f"{self.path}: {self.message}"

    @classmethod
    def from_reply(cls, error: dict[str, str]) -> "Error":
        return cls(error["code"], error["message"], error.get("path", ""))
