from diffsep.cli.main import main

main()
