"""`jupyter lab`, a second sooner."""

import gc
import sys

if __name__ == "__main__":
    # jsonschema would build this package's grammar, to check addresses in Jupyter's own events.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    gc.set_threshold(20_000)  # importing makes objects that last

    from jupyterlab.labapp import main

    main()
