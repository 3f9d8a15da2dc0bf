"""Finding an agent's class from its name: an entry point, `module:Class` or `file.py:Class`."""

import hashlib
import inspect
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import decode_source, find_spec
from numbers import Number
from operator import attrgetter
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

from isac_gym.checks import check_choice
from isac_gym.config.options import split_options
from isac_gym.digests import digest, source_digest
from isac_gym.jobs.inputs import is_users_file
from isac_gym.jobs.pickling import dumps
from isac_gym.policy import ENTRY_POINT_GROUP

_DISTRIBUTION = "isac-gym"
#: The run sets these itself. A name may come from a file, which must not choose where to write.
_NOT_OPTIONS = ("env", "seed", "tensorboard_log", "callback")


class NoSuchAgent(ValueError):
    """The module does not exist, or lacks the class."""


@dataclass(frozen=True)
class AgentSource:
    """Where an agent's code is. It can be sent to a worker that has none of the user's files."""

    #: What the tables call the agent.
    name: str
    #: "module:Class" or "file.py:Class", or the class itself.
    target: Any
    #: The text of that file.
    code: str | None = None
    #: Of the file, the class or the package that holds it. What these import is not covered.
    digest: str = ""
    #: More arguments for the class, as typed after its name.
    options: Mapping[str, Any] = field(default_factory=dict)
    is_users: bool = True
    #: For a class: its own and its module's plain values, which a script may have set after import.
    constants: tuple[Mapping[str, Any], Mapping[str, Any]] = ({}, {})

    @property
    def module(self) -> str | None:
        """The installed module that holds the class, unless it came as a file or as itself."""
        is_named = isinstance(self.target, str) and self.code is None
        return self.target.rpartition(":")[0] if is_named else None

    def load(self) -> Any:
        """Import the class, which runs its module."""
        if not isinstance(self.target, str):
            for owner, values in zip(_owners(self.target), self.constants, strict=True):
                now = _plain_values(owner)
                for name, value in values.items() if owner else ():
                    if name not in now or now[name] != value:
                        setattr(owner, name, value)
            return self.target
        where, _, attribute = self.target.rpartition(":")
        if self.code is None and find_spec(where) is None:
            raise _not_installed(where)
        module = import_module(where) if self.code is None else self._run_file(where, self.code)
        try:
            return attrgetter(attribute)(module)
        except AttributeError:
            raise NoSuchAgent(f"{where} defines no {attribute}") from None

    def check_options(self, agent_class: Any) -> None:
        """Refuse an option that the class does not take, without building an agent."""
        if not self.options:
            return
        if hasattr(agent_class, "check_options"):
            agent_class.check_options(self.options)
            return
        parameters = inspect.signature(agent_class).parameters
        if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            return
        known = [name for name in parameters if name not in _NOT_OPTIONS]
        for option in self.options:
            if not known:
                raise ValueError(f"{self.name}: this agent takes no options; got {option!r}")
            if (meant := check_choice(f"an option in {self.name}", option, known)) != option:
                raise ValueError(f"{self.name}: write the option {option!r} as {meant!r}")

    def _run_file(self, path: str, code: str) -> ModuleType:
        module = ModuleType(f"isac_gym_agent_{self.digest}")
        module.__file__ = path
        # As for a script, the file's neighbours can be imported. Dataclasses need sys.modules.
        folder = str(Path(path).parent)
        sys.path[:] = [folder, *(each for each in sys.path if each != folder)]
        sys.modules[module.__name__] = module
        exec(compile(code, path, "exec"), vars(module))
        return module


def registered_agents() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def shipped_agents() -> list[str]:
    """The entry points of this distribution, without those of users' packages."""
    points = registered_agents().values()
    return [point.name for point in points if point.dist and point.dist.name == _DISTRIBUTION]


def find_agent(agent: Any) -> AgentSource:
    """Locate a name or a class, without running its file. What does not exist is refused."""
    if not isinstance(agent, str):
        if not isinstance(agent, type):
            raise ValueError(f"an agent must be a name or a class; got {agent!r}")
        # A script's or notebook's class is pickled whole, and an importable one by name alone.
        of_class, of_module = map(_plain_values, _owners(agent))
        code = digest(dumps(agent), repr((of_class, of_module)))
        return AgentSource(agent.__name__, agent, digest=code, constants=(of_class, of_module))
    name, options = split_agent(agent)
    source = _locate(name)
    if not options:
        return source
    return replace(source, name=source.name + agent.strip()[len(name) :], options=options)


def split_agent(agent: str) -> tuple[str, dict[str, Any]]:
    """The name, and the options typed after it."""
    name, options = split_options(agent)
    for option in options:
        if option in _NOT_OPTIONS:
            raise ValueError(f"{option} cannot be set in {agent!r}, since the run sets it")
    return name, options


def _locate(agent: str) -> AgentSource:
    registered = registered_agents()
    where, colon, attribute = agent.rpartition(":")
    if "," in attribute or ("," in where and not Path(where).expanduser().is_file()):
        raise ValueError(f"{agent!r} is not one agent; separate agents with spaces, not commas")
    if agent.endswith(".py"):
        raise ValueError(f"name the agent's class too, as in {agent}:MyAgent")
    if not colon or agent in registered:
        point = registered[check_choice("an agent", agent, registered)]
        is_users = point.name not in shipped_agents()
        return AgentSource(
            point.name, point.value, digest=package_digest(point.module), is_users=is_users
        )
    if not where.endswith(".py"):
        return AgentSource(attribute, agent, digest=package_digest(where))
    path = Path(where).expanduser().resolve()
    content = path.read_bytes()
    return AgentSource(attribute, f"{path}:{attribute}", decode_source(content), digest(content))


def file_name(agent: str) -> str:
    """The agent's name if it is safe in a path; otherwise what is safe of it, and a digest."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", agent).strip("_-")[:60]
    return agent if safe == agent else f"{safe}_{hashlib.sha256(agent.encode()).hexdigest()[:8]}"


def package_digest(module: str) -> str:
    """Of the whole top-level package that holds `module`, none of which is run to find it."""
    top = module.partition(".")[0]
    spec = find_spec(top) if top and top != "__main__" else None
    if spec is None or not (spec.has_location or spec.submodule_search_locations):
        raise _not_installed(module)
    if not spec.has_location:
        return ""  # A mere folder on the path, which may hold anything.
    paths = spec.submodule_search_locations or [str(spec.origin)]
    return source_digest(*map(Path, paths))


def _owners(agent_class: type) -> tuple[type, ModuleType | None]:
    """The class, and its module if that is the user's and not the running script."""
    name = agent_class.__module__
    module = None if name == "__main__" else sys.modules.get(name)
    file = getattr(module, "__file__", None)
    return agent_class, module if file and is_users_file(file) else None


def _plain_values(owner: Any) -> dict[str, Any]:
    named = getattr(owner, "__dict__", {}).items()
    return {name: value for name, value in named if name[:2] != "__" and _is_plain(value)}


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return isinstance(value, Number | str | PurePath | None)


def _not_installed(module: str) -> NoSuchAgent:
    return NoSuchAgent(f"no module {module!r} is installed; for a file, write file.py:Class")
