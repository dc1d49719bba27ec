#!/usr/bin/env bash
# The man pages must render cleanly, and cover what the header and the built commands have.
source "$SLEET_SOURCE/tests/support/script.sh"
source "$SLEET_SOURCE/tests/examples/help.sh"

# All in one folder, without those that only lead to another.
pages=$(mktemp -d)
trap 'rm -rf "$pages"' EXIT
find "$SLEET_BUILD/man" -type f ! -exec grep -q '^\.so ' {} \; -exec cp {} "$pages" \;
header=$SLEET_SOURCE/core/include/sleet.h

# Plain text on lines so long that no word is broken.
render() {
    groff -man -Tascii -P-cbou -rLL=2000n "$@"
}

# mentions FILE WORD...
mentions() {
    local word
    (($# > 1)) || fail "nothing to look for in $1"
    for word in "${@:2}"; do
        grep -qE -- "(^|[^-_[:alnum:]])$word(\$|[^-_[:alnum:]])" "$1" || fail "$1 lacks $word"
    done
}

# The pages that list the function under NAME.
page_of() {
    grep -A1 '^\.SH NAME' "$pages"/*.3 | sed 's/ \\- .*//' | grep -E -- "(\.3-|, )$1(,|\$)" |
        sed 's/\.3-.*/.3/'
}

test_pages_render_without_warnings() {
    local page
    for page in "$pages"/*; do
        run 0 groff -man -Tutf8 -ww -z "$page"
        equal "$(<err)" ""
    done
    # The pages carry no date: it would only go stale.
    mandoc -T lint -W warning "$pages"/* >out 2>&1 || true
    equal "$(grep -v 'missing date' out)" ""
}

test_every_exported_function_has_its_prototype() {
    local function page prototype count=0
    cc -w -fpreprocessed -E -P "$header" | sed '/^#/d; s/ SLEET_DIRECT;/;/' | tr -s ' \n' ' ' |
        tr ';' '\n' >declarations
    for page in "$pages"/*.3; do
        render "$page" | tr -s ' \n' ' ' >"${page##*/}"
    done
    for function in $(nm --dynamic --defined-only "$SLEET_BUILD/lib/libsleet.so" | grep -oP ' T \K\w+'); do
        page=$(page_of "$function") || fail "no page has $function under NAME"
        prototype=$(grep -F "$function(" declarations)
        contains "${page##*/}" "$prototype;"
        contains "${page##*/}" "$function()"
        count=$((count + 1))
    done
    equal "$count" "$(grep -cE 'sleet_\w+\(' declarations)"
}

test_every_constant_and_field_is_explained() {
    local names
    render "$pages"/*.3 >section-3
    mapfile -t names < <(cc -w -fpreprocessed -dD -E -P "$header" |
        grep -oP '\bSLEET_(?!H\b|DIRECT)\w+|\b(?!sleet)\w+(?=(\[\d+\])?;)')
    mentions section-3 "${names[@]}"
}

test_every_command_has_its_flags() {
    local command page own
    while read -r command; do
        page=${command/ /-}.1
        render "$pages/$page" >"$page"
        mapfile -t own < <($command --help | flags)
        mentions "$page" "$command" "${own[@]}"
    done < <(commands)
}

test_options_are_the_librarys() {
    diff <(sleet next --help | sed -n '/^Library options:/,$p' | flags | cut -c3- | tr - _ | sort) \
        <(render "$pages/sleet-options.7" | grep -oP '^ +\K\w+(?==\S+ \(default)' | sort)
}

test_references_lead_somewhere() {
    local name section
    render "$pages"/* | grep -oP 'sleet[-\w]*\(\d' | tr '(' ' ' | sort -u >references
    contains references "sleet_open 3"
    while read -r name section; do
        [[ -e $pages/$name.$section ]] || { [[ $section == 3 ]] && page_of "$name" >/dev/null; } ||
            fail "there is no page $name($section)"
    done <references
}

run_tests
