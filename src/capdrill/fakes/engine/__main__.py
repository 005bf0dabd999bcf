"""python -I -S __main__.py PERSONALITY.json PROGRAM [ARGUMENT...]
python -I -S __main__.py relay AGENT [DEFECT...]
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[3]))
    first, program, *words = sys.argv[1:]
    if first == "relay":
        from capdrill.fakes.engine.defects import GATEWAY_FOLDER, SWITCHES
        from capdrill.fakes.engine.relay import Relay

        SWITCHES.folder, SWITCHES.always = GATEWAY_FOLDER, words
        sys.exit(Relay(program).run())
    from capdrill.fakes.engine.start import FakeProcess

    sys.exit(FakeProcess(Path(first), program, words).run())
