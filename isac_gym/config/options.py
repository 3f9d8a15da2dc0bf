"""Reading `name(option=value, ...)`, the way in which waveforms and agents are given options."""

import ast
import re
from typing import Any

_MAX_LENGTH = 4096
# A bracket that no `option=` follows is part of the name, as in a folder called "copy (2)".
_CALL = re.compile(r"(.+?)\((\s*(?:\w+\s*=.*)?)\)\s*", re.DOTALL)
_WORD = re.compile(r"[A-Za-z][\w-]*")
_CONSTANTS = {"true": True, "false": False, "none": None}


def split_options(text: str) -> tuple[str, dict[str, Any]]:
    """`"linucb(alpha=0.1)"` -> `("linucb", {"alpha": 0.1})`. Nothing in the text is run.

    A value is a Python literal, `true`, `false`, `none`, or a bare word, which is text.
    """
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"a name with its options may have at most {_MAX_LENGTH} characters")
    malformed = ValueError(f"write options as name(option=value, ...); got {text!r}")
    if not (parts := _CALL.fullmatch(text)):
        if text.rstrip().endswith(")") or re.search(r"\(\s*\w+\s*=[^)]*$", text):
            raise malformed
        return text, {}
    source = f"f({parts[2]})"
    try:
        call = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise malformed from None
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
        raise malformed
    options: dict[str, Any] = {}
    for keyword in call.keywords:
        if keyword.arg is None:
            raise malformed
        if keyword.arg in options:
            raise ValueError(f"{keyword.arg} is given twice in {text!r}")
        typed = str(ast.get_source_segment(source, keyword.value))
        try:
            is_word = _WORD.fullmatch(typed)
            value = _CONSTANTS.get(typed.lower(), typed) if is_word else ast.literal_eval(typed)
        except (SyntaxError, TypeError, ValueError, RecursionError):
            raise ValueError(
                f"{keyword.arg} in {text!r} must be a number, true or false, a word, quoted text "
                "or a list of these"
            ) from None
        options[keyword.arg] = value
    return parts[1].strip(), options
