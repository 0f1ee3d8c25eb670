"""`python -m noougat_ros.cli` is the `noougat` command."""

from noougat_ros.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
