"""`python -m benchmarks.fuzz [TARGET CASE]`"""

import sys

from . import main, prepared

if sys.argv[1:]:
    with prepared(sys.argv[1]) as run:
        run(int(sys.argv[2]))
else:
    main()
