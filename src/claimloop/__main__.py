from claimloop.cli.main import main

main()
