"""`python -m hebblab`."""

from hebblab.cli import main

if __name__ == "__main__":
    main(prog_name="hebblab")
