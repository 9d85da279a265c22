from spectax.cli.main import main

main()
