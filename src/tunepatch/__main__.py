from tunepatch.cli.main import main

main()
