from wcount.cli import main

main()
