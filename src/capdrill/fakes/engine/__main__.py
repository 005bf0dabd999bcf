"""python -I -S __main__.py [FILTER.py] PERSONALITY.json PROGRAM [ARGUMENT...]"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[3]))
    from capdrill.fakes.engine.start import main

    own_file = sys.argv.pop(1) if sys.argv[1].endswith(".py") else None
    sys.exit(main(Path(sys.argv[1]), own_file, sys.argv[2], sys.argv[3:]))
