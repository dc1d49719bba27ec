# fish completion for sleet and sleet-stress. It reads the command's own --help, so it cannot drift.

# complete_flags PROGRAM [COMMAND]
function __sleet_complete_flags
    set -l condition
    set -q argv[2]; and set condition --condition "test (commandline -opc)[2] = $argv[2] 2>/dev/null"

    # A flag's text goes on in lines that are indented further.
    for line in ($argv --help 2>/dev/null | string collect | string replace -ra '\n {7,}' '  ')
        string match -qr '^  (-(?<letter>.), |    )--(?<name>[a-z0-9-]+)( (?<value>\S+))? *(?<help>.*)' -- $line
        or continue
        set -l flag --long-option $name --description $help
        test -n "$letter"; and set -a flag --short-option $letter
        test -n "$value"; and set -a flag --require-parameter

        # Of "N|auto", the words in lower case are meant literally.
        set -l choices (string split -- '|' $value | string match -r '^[a-z].*')
        set -q choices[1]; and set -a flag --no-files --arguments "$choices"
        complete --command $argv[1] $condition $flag
    end
end

complete --erase --command sleet --command sleet-stress

if command -q sleet
    complete --command sleet --condition __fish_is_first_arg --no-files
    complete --command sleet --condition __fish_is_first_arg --long-option help --long-option version
    for line in (sleet --help)
        string match -qr '^  (?<name>[a-z]+) +(?<help>.*)' -- $line; or continue
        complete --command sleet --condition __fish_is_first_arg --arguments $name --description $help
        __sleet_complete_flags sleet $name
    end
end
command -q sleet-stress; and __sleet_complete_flags sleet-stress
