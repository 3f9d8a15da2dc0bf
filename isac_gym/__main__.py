"""`python -m isac_gym` is the `isac-gym` command."""

from isac_gym.cli import app

if __name__ == "__main__":
    app(prog_name="isac-gym")
