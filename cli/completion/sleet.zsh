#compdef sleet sleet-stress
# zsh completion. It reads the command's own --help, so it cannot drift.

local -a asked=(${~words[1]}) specifications choices match mbegin mend
local line help value action

if [[ $service == sleet ]] && ((CURRENT == 2)); then
    for line in ${(f)"$($asked --help 2>/dev/null)"}; do
        [[ $line =~ '^  ([a-z]+) +(.*)' ]] && choices+=("$match[1]:$match[2]")
    done
    [[ $PREFIX == -* ]] && choices=('--help:show the commands' '--version:show the version')
    _describe command choices
    return
fi
if [[ $service == sleet ]]; then
    asked+=($words[2])
    shift words
    ((CURRENT--))
fi

# A flag's text goes on in lines that are indented further.
for line in ${(f)"${$($asked --help 2>/dev/null)//$'\n'       ##/  }"}; do
    [[ $line =~ '^  (-(.), |    )--([a-z0-9-]+)( ([^ ]+))? *(.*)' ]] || continue
    help=${match[6]//(#m)[][\\]/\\$MATCH}
    value=$match[5]
    # Of "N|auto", the words in lower case are meant literally.
    choices=(${(M)${(s:|:)value}:#[[:lower:]]*})
    action=_files
    (($#choices)) && action="($choices)"
    action=${value:+":${value//:/\\:}:$action"}
    specifications+=("--$match[3]${value:+=}[$help]$action")
    [[ -n $match[2] ]] && specifications+=("-$match[2]${value:++}[$help]$action")
done
_arguments -S $specifications '*:file:_files'
