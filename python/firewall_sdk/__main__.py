"""`python -m firewall_sdk`."""

import sys

from firewall_sdk.cli import main

if __name__ == "__main__":
    sys.exit(main())
