"""The fixed vocabularies of results."""

from enum import StrEnum


class Word(StrEnum):
    """A member that compares, prints and displays as its plain text."""

    def __repr__(self) -> str:
        return repr(self.value)
