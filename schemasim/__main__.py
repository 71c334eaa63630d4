"""`python -m schemasim` is the `schemasim` command."""

from schemasim.commands.main import main

raise SystemExit(main())
