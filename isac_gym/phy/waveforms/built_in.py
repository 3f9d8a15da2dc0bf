"""What the waveforms that we ship have in common."""

from dataclasses import dataclass, fields


@dataclass(frozen=True, kw_only=True)
class BuiltIn:
    """`cp` (samples) replaces the grid's if given.

    Either of `pilots` (the overhead, in blocks a frame) and `comb` (whether the pilot takes some
    bins of every block, or whole blocks) fixes the pilot pattern. Otherwise it follows the cell.
    """

    cp: int | None = None
    pilots: int | None = None
    comb: bool | None = None

    @property
    def name(self) -> str:
        """ "ofdm", or "ofdm(cp=32,pilots=4)" for a variant. `Config` accepts it back."""
        changed = [f for f in fields(self) if getattr(self, f.name) != f.default]
        options = ",".join(f"{f.name}={getattr(self, f.name)}".lower() for f in changed)
        return self.kind() + (f"({options})" if options else "")

    @classmethod
    def kind(cls) -> str:
        return cls.__name__.lower()
