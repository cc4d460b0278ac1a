from distql.cli import main

main()
