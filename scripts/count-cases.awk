# ctest knows only whole programs, and calls one passed that skipped some of its cases. This reads
# its log, names each skipped case, and counts the cases. A program that names none counts as one.

function count(verdict, name) {
    if ((verdict, name) in seen) return # cmocka lists failures and skips again at its end
    seen[verdict, name]
    total[verdict]++
    here[verdict]++
    if (verdict == "skipped") print "skipped: " program ": " name
}

/^[0-9]+\/[0-9]+ Testing: / { program = $3; split("", seen); split("", here); next }

/^\[ .* \] [0-9]+ test\(s\)/ || /^\[ .* \] [^ ]+: [0-9]+ test\(s\)/ { next }
/^\[       OK \] / { total["passed"]++; here["passed"]++ }
/^\[  FAILED  \] / { count("failed", substr($0, 14)) }
/^\[  SKIPPED \] / { count("skipped", substr($0, 14)) }

/^Command: ""$/ { count("failed", program) } # the program is missing, which the log calls passed

# Python's unittest.
/^Ran [0-9]+ tests? in / { ran = $2 }
/^OK( \(.*\))?$/ && ran {
    skips = match($0, /skipped=[0-9]+/) ? substr($0, RSTART + 8, RLENGTH - 8) + 0 : 0
    if (skips) print "skipped: " program ": " skips " of " ran " cases"
    total["skipped"] += skips; here["skipped"] += skips
    total["passed"] += ran - skips; here["passed"] += ran - skips
    ran = 0
}

/^<end of output>$/ { ended = 1 }
ended && /^Test [A-Z][a-z]+.*\.$/ {
    ended = ran = 0
    if (/^Test Passed/) { if (!(here["passed"] + here["skipped"] + here["failed"])) total["passed"]++ }
    else if (!here["failed"]) total["failed"]++
}

END {
    printf "%d passed, %d failed, %d skipped\n",
        total["passed"], total["failed"], total["skipped"]
}
