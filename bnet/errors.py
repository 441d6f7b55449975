"""Everything bnet raises or warns about. Each error is also the built-in a caller would expect."""

import warnings
from pathlib import Path
from sys import _getframe


class BnetError(Exception):
    """The base of every bnet error."""


class InvalidArgument(BnetError, ValueError):
    """An argument has a value that the call cannot use."""


class WrongType(InvalidArgument, TypeError):
    """An argument is the wrong kind of object."""


class InvalidTable(BnetError, ValueError):
    """A probability table has a bad, repeated or absent row, or bad labels."""


class InvalidStructure(BnetError, ValueError):
    """Tables or edges do not form a Bayesian network."""


class CycleError(InvalidStructure):
    """The edges form a directed cycle."""

    names: tuple[str, ...] = ()


class _UnknownLabel(BnetError, KeyError, ValueError):
    # KeyError would print the message in quotes, with escapes.
    __str__ = Exception.__str__


class UnknownVariable(_UnknownLabel):
    """A name matches no variable, or more than one."""


class UnknownState(_UnknownLabel):
    """A value matches none of a variable's states, or more than one."""


class ImpossibleEvidence(BnetError, ValueError):
    """The evidence has probability zero, so nothing can be conditioned on it."""


class TooLarge(BnetError, MemoryError):
    """The job would pass a limit on size. It is raised before the memory is taken."""


class TooFewSamples(BnetError, RuntimeError):
    """No sample fitted the evidence, so there is nothing to estimate from."""


class DataError(BnetError, ValueError):
    """A frame cannot be used as it is."""


class FormatError(BnetError, ValueError):
    """A file is damaged, or a format cannot hold the network."""


class MissingFile(BnetError, FileNotFoundError):
    """A file to read, or the folder to write in, does not exist."""


class MissingFont(BnetError, RuntimeError):
    """No installed font can draw some of a diagram's text."""


class MissingPackage(BnetError, ImportError):
    """The call needs an optional package that is not installed."""


class BnetWarning(UserWarning):
    """The result follows the documented rules, but may not be what was meant."""


def warn(message: str) -> None:
    """Issue a warning that points at the user's line rather than at bnet's."""
    package = Path(__file__).parent
    frame, level = _getframe(), 1
    while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, BnetWarning, stacklevel=level)
