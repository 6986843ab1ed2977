from nam_prof.cli.main import main

main()
