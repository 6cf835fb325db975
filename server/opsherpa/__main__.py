from opsherpa.cli.main import main

main()
