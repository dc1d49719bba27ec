# complete.zsh DIRECTORY LINE...: presses Tab after each line in a real zsh, which finds _sleet in the
# directory, and prints a line of the matches for each.
zmodload zsh/zpty
zpty shell zsh -f -i

cat >setup.zsh <<'END'
autoload -U compinit && compinit -u -D
compadd() {
    local -a found
    if [[ ${@[1,(i)(-|--)]} != *-(O|A|D)\ * ]]; then
        builtin compadd -O found "$@"
        print -rn -- " $found" >>matches
    fi
    builtin compadd "$@"
}
record() {
    zle complete-word
    print >>matches
    BUFFER=
}
zle -N record
bindkey '^I' record
unsetopt auto_list auto_menu
END
zpty -w shell "fpath=(${(q)1} \$fpath); source setup.zsh; print READY\$?"
zpty -r shell output '*READY0*'
for line in $@[2,-1]; do
    zpty -w -n shell "$line"$'\t'
done
zpty -w shell exit
zpty -r shell >/dev/null
cat matches
