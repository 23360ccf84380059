import os
import sys

# Last, so that no artifact can stand in for pytest or the standard library.
sys.path.append(os.environ["HOLDGATE_OUT"])
