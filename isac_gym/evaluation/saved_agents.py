"""A trained agent on disk: its own files, and a manifest of what they are."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym

from isac_gym.config import Config
from isac_gym.config.config import CUSTOM_PREFIX
from isac_gym.config.mismatch import require_same_waveforms
from isac_gym.config.serial import config_from_dict, config_to_dict
from isac_gym.digests import file_digest
from isac_gym.evaluation import plain_sb3
from isac_gym.evaluation.agent_sources import (
    AgentSource,
    find_agent,
    registered_agents,
    split_agent,
)
from isac_gym.evaluation.episode_set import description_of
from isac_gym.evaluation.forms import WAVEFORM, form_of, in_form, waveform_env
from isac_gym.evaluation.pacing import PacedSelector
from isac_gym.evaluation.wrapping import Wrapper, needed_to_act
from isac_gym.files import StrPath, atomic_path, parse_versioned_json
from isac_gym.jobs.ledger import stays_inside

MANIFEST = "manifest.json"
FORMAT_VERSION = 1
_MANIFEST_TYPES = {
    "agent": str,
    "entry_point": bool,
    "waveforms": list,
    "switch_cost": float | int | None,
    "config": dict,
    "sha256": dict,
}
#: A directory's content by relative path, so that a worker can send it without a shared disk.
Files = dict[str, bytes]


def can_save(agent: Any) -> bool:
    if isinstance(agent, PacedSelector):
        return can_save(agent.selector)
    own_format = hasattr(agent, "save") and hasattr(agent, "load")
    return own_format or plain_sb3.is_inherited_from_sb3(agent, "save")


def agent_files(
    agent: Any,
    source: AgentSource,
    config: Config,
    switch_cost: float | None,
    wrappers: Sequence[Wrapper] = (),
) -> Files:
    """What the agent saves, and the manifest."""
    with TemporaryDirectory() as scratch:
        directory = Path(scratch, "agent")
        directory.mkdir()
        if plain_sb3.is_inherited_from_sb3(agent, "save"):
            plain_sb3.save_weights(agent, directory)
        else:
            agent.save(directory)
        paths = filter(Path.is_file, sorted(directory.rglob("*")))
        files = {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
    if MANIFEST in files:
        raise ValueError(f"save must not write {MANIFEST}, which isac-gym adds")
    point = registered_agents().get(split_agent(source.name)[0])
    manifest = {
        "format_version": FORMAT_VERSION,
        "agent": source.name,
        "entry_point": point is not None and point.value == source.target,
        "waveforms": config.waveform_names,
        "switch_cost": switch_cost,
        "wrappers": needed_to_act(wrappers),
        "config": config_to_dict(config),
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    return files | {MANIFEST: json.dumps(manifest, indent=1).encode()}


def write_files(directory: StrPath, files: Files) -> None:
    """In order, so the manifest comes last and marks a whole agent."""
    for name, content in files.items():
        with atomic_path(Path(directory, name), overwrite=True) as draft:
            draft.write_bytes(content)


def saved_files(directory: Path) -> list[str]:
    """The files that the manifest in `directory` lists, if a sound one is there."""
    try:
        return [name for name in _read_manifest(directory)["sha256"] if stays_inside(name)]
    except (OSError, ValueError):
        return []


def load_agent(directory: StrPath, env: gym.Env[Any, Any] | None = None, agent: Any = None) -> Any:
    """Reload what `isac-gym train` or `compare` saved, on `env` or on one like its training env.

    An installed entry point is found by its name. For any other agent pass its class, or
    "file.py:Class", as `agent`: a saved file never decides which code runs. For the same reason,
    an agent trained with a user's waveform, or behind wrappers, needs `env`.
    """
    directory = Path(directory)
    manifest = _read_manifest(directory)
    name, options = split_agent(manifest["agent"])
    if agent is None and not (manifest["entry_point"] and name in registered_agents()):
        raise ValueError(
            f"{directory} holds {manifest['agent']!r}, which is not an installed entry point; "
            "pass its class as `agent`"
        )
    if env is None:
        config = config_from_dict(manifest["config"])
        custom = [each for each in config.waveforms if each.startswith(CUSTOM_PREFIX)]
        if custom := custom + [str(each) for each in manifest.get("wrappers", ())]:
            raise ValueError(
                f"{directory} was trained with {', '.join(custom)}, whose code no file holds; "
                "pass an env that has the same, as in load_agent(directory, env=gym.make(...))"
            )
    agent_class = find_agent(name if agent is None else agent).load()
    if env is None:
        env = in_form(description_of(config, manifest["switch_cost"]), agent_class).make()
    config = env.get_wrapper_attr("config")
    require_same_waveforms(directory, manifest["waveforms"], config)
    if config.control is not None and form_of(agent_class) == WAVEFORM:
        selector = agent_class.load(directory, waveform_env(config))
        return PacedSelector.load(directory, env, selector=selector)
    if not plain_sb3.is_inherited_from_sb3(agent_class, "save"):
        return agent_class.load(directory, env)
    model = plain_sb3.build(agent_class, env, seed=None, **options)
    plain_sb3.load_weights(model, directory)
    return model


def _read_manifest(directory: Path) -> dict[str, Any]:
    path = directory / MANIFEST
    manifest = parse_versioned_json(path, path.read_bytes(), FORMAT_VERSION, _MANIFEST_TYPES)
    for name, digest in manifest["sha256"].items():
        file = directory / name
        if not file.is_file() or file_digest(file) != digest:
            raise ValueError(f"{file} is missing, truncated or changed since it was saved")
    return manifest
