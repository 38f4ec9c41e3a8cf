"""python -m assay_peers numexpr | openblas | clblast DEVICE-AS-JSON"""

import importlib
import sys

from assay_adapter.worker import serve

serve(lambda _: importlib.import_module(f"assay_peers.on_{sys.argv[1]}").LIBRARY)
