from hotlap_cli.main import main

main()
