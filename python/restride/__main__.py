from restride._command import main

raise SystemExit(main())
