"""Finding an agent's class from its name: an entry point, `module:Class` or `file.py:Class`."""

import hashlib
import re
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import decode_source, find_spec
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from isac_gym.checks import check_choice
from isac_gym.evaluation.metering import BudgetSpent
from isac_gym.policy import ENTRY_POINT_GROUP

_DISTRIBUTION = "isac-gym"


class NoSuchAgent(ValueError):
    """The module loads, and lacks the class."""


class AgentFailed(Exception):
    """An agent's code raised, or broke the rules. The message names it and holds the traceback."""


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit, BudgetSpent):
        raise AgentFailed(f"Agent {name} failed:\n{traceback.format_exc()}") from None


@dataclass(frozen=True)
class AgentSource:
    """Where an agent's code is. It can be sent to a worker that has none of the user's files."""

    #: What the tables call the agent.
    name: str
    #: "module:Class" or "file.py:Class", or the class itself.
    target: Any
    #: The text of that file.
    code: str | None = None
    #: Changes when a user's code does, so that its earlier runs are not reused. Ours has none.
    digest: str = ""
    #: More arguments for the class.
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_users(self) -> bool:
        return bool(self.digest)

    def load(self) -> Any:
        """Import the class, which runs its module."""
        if not isinstance(self.target, str):
            return self.target
        where, _, attribute = self.target.rpartition(":")
        module = import_module(where) if self.code is None else self._run_file(where, self.code)
        try:
            return attrgetter(attribute)(module)
        except AttributeError:
            raise NoSuchAgent(f"{where} defines no {attribute}") from None

    def _run_file(self, path: str, code: str) -> ModuleType:
        module = ModuleType(f"isac_gym_agent_{self.digest}")
        module.__file__ = path
        # As for a script, the file's neighbours can be imported. Dataclasses need sys.modules.
        if str(Path(path).parent) not in sys.path:
            sys.path.append(str(Path(path).parent))
        sys.modules[module.__name__] = module
        exec(compile(code, path, "exec"), vars(module))
        return module


def registered_agents() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def shipped_agents() -> list[str]:
    """The entry points of this distribution, without those of users' packages."""
    points = registered_agents().values()
    return [point.name for point in points if point.dist and point.dist.name == _DISTRIBUTION]


def refuse_missing_classes(sources: Iterable[AgentSource]) -> None:
    """Catch a misspelt class before long work. Any other fault is reported when the agent runs."""
    for source in sources:
        try:
            if source.is_users:
                source.load()
        except NoSuchAgent:
            raise
        except (Exception, SystemExit):
            continue


def find_agent(agent: Any) -> AgentSource:
    """Locate a name or a class, without running its file. What does not exist is refused."""
    if not isinstance(agent, str):
        if not isinstance(agent, type):
            raise ValueError(f"an agent must be a name or a class; got {agent!r}")
        # A script's or notebook's class is pickled whole, and an importable one by name alone.
        file = getattr(sys.modules.get(agent.__module__), "__file__", None)
        content = cloudpickle.dumps(agent) + (Path(file).read_bytes() if file else b"")
        return AgentSource(agent.__name__, agent, digest=_digest(content))
    registered = registered_agents()
    where, colon, attribute = agent.rpartition(":")
    if "," in attribute or ("," in where and not Path(where).expanduser().is_file()):
        raise ValueError(f"{agent!r} is not one agent; separate agents with spaces, not commas")
    if agent.endswith(".py"):
        raise ValueError(f"name the agent's class too, as in {agent}:MyAgent")
    if not colon or agent in registered:
        point = registered[check_choice("an agent", agent, registered)]
        digest = "" if point.name in shipped_agents() else _module_digest(point.module)
        return AgentSource(point.name, point.value, digest=digest)
    if not where.endswith(".py"):
        return AgentSource(attribute, agent, digest=_module_digest(where))
    path = Path(where).expanduser().resolve()
    content = path.read_bytes()
    return AgentSource(attribute, f"{path}:{attribute}", decode_source(content), _digest(content))


def file_name(agent: str) -> str:
    """The agent's name if it is safe in a path; otherwise what is safe of it, and a digest."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", agent).strip("_-")[:60]
    return agent if safe == agent else f"{safe}_{_digest(agent.encode())[:8]}"


def _module_digest(module: str) -> str:
    try:
        spec = find_spec(module)
    except ImportError:
        spec = None
    if spec is None or spec.origin is None or not spec.has_location:
        raise ValueError(f"no module {module!r} is installed; for a file, write file.py:Class")
    return _digest(Path(spec.origin).read_bytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
