"""`python -m finitedecision` runs the command."""

from finitedecision.cli.main import main

if __name__ == "__main__":
    main(prog_name="finitedecision")
