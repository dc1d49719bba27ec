"""The scripts of ./dev. As a package, it lets bench/report.py use those of the manual."""
