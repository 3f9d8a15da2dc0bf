import pytest

IDS = [
    f"{prefix}ISACWaveform{kind}-v0"
    for prefix in ("", "mo-")
    for kind in ("", "Replay", "Switching")
]


@pytest.fixture(params=IDS)
def env_id(request):
    return request.param


@pytest.fixture
def small(env_id, config, recording):
    """Arguments that give `env_id` three users, and episodes of four steps."""
    return {"recording": recording} if "Replay" in env_id else {"config": config}
