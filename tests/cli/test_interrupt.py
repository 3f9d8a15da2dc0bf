import subprocess
import sys

PROGRAM = """
import signal, time
from isac_gym.cli import app

signal.signal(signal.SIGINT, signal.default_int_handler)

class Interrupted:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

@app.command()
def work():
    Interrupted()
    time.sleep(20)

app(["work"])
"""


def test_ctrl_c_inside_a_finaliser_still_stops_the_command():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert result.returncode == 130
    assert "Traceback" not in result.stderr
