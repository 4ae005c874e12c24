from mtl_subphrase.cli import main

raise SystemExit(main())
