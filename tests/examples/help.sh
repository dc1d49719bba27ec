# shellcheck shell=bash
# What the built commands say of themselves, one item a line.

subcommands() {
    sleet --help | sed -n '/^Commands:/,/^$/p' | awk '/^ / {print $1}'
}

# Whole command lines, such as "sleet next".
commands() {
    subcommands | sed 's/^/sleet /'
    ! command -v sleet-stress >/dev/null || echo sleet-stress
}

# The long flags in the help text on standard input.
flags() {
    sed -n '/^\(Flags\|Library options\):/,$p' | cut -c7- | grep -oE '^--[^ ]+'
}
