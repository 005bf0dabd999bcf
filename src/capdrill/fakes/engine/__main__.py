"""python -I -S __main__.py PERSONALITY.json PROGRAM [ARGUMENT...]"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[3]))
    from capdrill.fakes.engine.start import FakeProcess

    sys.exit(FakeProcess(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]).run())
