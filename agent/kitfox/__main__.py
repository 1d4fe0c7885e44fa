import sys

from kitfox.cli import main

sys.exit(main())
