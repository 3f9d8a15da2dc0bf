"""The waveforms that we ship, and what a user needs to write another."""

from dataclasses import fields
from typing import Any

from isac_gym.checks import check_choice
from isac_gym.config.config import CUSTOM_PREFIX
from isac_gym.config.options import split_options
from isac_gym.phy.waveforms.afdm import AFDM
from isac_gym.phy.waveforms.dft import dft_factors
from isac_gym.phy.waveforms.fmcw import FMCW
from isac_gym.phy.waveforms.frame import Frame, Waveform
from isac_gym.phy.waveforms.ocdm import OCDM
from isac_gym.phy.waveforms.ofdm import OFDM
from isac_gym.phy.waveforms.otfs import OTFS
from isac_gym.phy.waveforms.sc import SC, DFTsOFDM

__all__ = ["AFDM", "FMCW", "OCDM", "OFDM", "OTFS", "SC", "Frame", "Waveform", "dft_factors"]

_KINDS: dict[str, Any] = {
    kind.kind(): kind for kind in (OFDM, OCDM, OTFS, FMCW, SC, AFDM, DFTsOFDM)
}


def resolve(waveform: str | Waveform) -> Waveform:
    """The object for an entry of `Config.waveforms`."""
    if not isinstance(waveform, str):
        return waveform
    if waveform.startswith(CUSTOM_PREFIX):
        raise ValueError(
            f"{waveform!r} is a user's own waveform, and a file holds only its name; "
            "pass the object in Config(waveforms=...) to simulate it"
        )
    kind, given = split_options(waveform)
    known = [field.name for field in fields(_KINDS[kind])]
    options = {check_choice(f"an option of {kind}", key, known): given[key] for key in given}
    return _KINDS[kind](**options)
