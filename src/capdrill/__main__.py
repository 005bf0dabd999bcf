from capdrill.cli.app import main

main()
