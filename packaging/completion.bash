# Bash completion for hatpin. It keeps no list of its own: every word comes from the command's help.
# shellcheck shell=bash

# Offers those of the lines on standard input that begin with the current word.
_hatpin_offer() {
    local line
    while IFS= read -r line; do
        [[ $line == "$current"* ]] && COMPREPLY+=("$line")
    done
}

# Offers folders, and the files that match the extended regular expression $1.
_hatpin_offer_files() {
    local file
    compopt -o filenames 2>/dev/null
    while IFS= read -r file; do
        [[ -d ${file/#\~/$HOME} || $file =~ $1 ]] && COMPREPLY+=("$file")
    done < <(compgen -f -- "$current")
}

# The options in a help text, each followed by the name of its value if it takes one.
_hatpin_options() {
    "$hatpin" "$@" 2>/dev/null | sed -nE 's/^ {0,2}(--?[a-z][a-z0-9_-]*( [^ ]+)?)( .*)?$/\1/p'
}

_hatpin_offer_options() {
    _hatpin_offer < <(_hatpin_options "$@" | cut -d ' ' -f 1 && echo --)
}

_hatpin_tools() {
    "$hatpin" tools 2>/dev/null | cut -d ' ' -f 1
}

_hatpin_offer_processes() {
    _hatpin_offer < <(cd /proc && printf '%s\n' [0-9]*)
}

# Offers values for the option before the cursor, and fails if it takes none in this help text.
_hatpin_offer_value() {
    case $(_hatpin_options "$@" | awk -v option="$previous" '$1 == option { print $2 }') in
    '') return 1 ;;
    FILE) _hatpin_offer_files . ;;
    TOOL) _hatpin_offer_tools ;;
    CHANNELS)
        _hatpin_offer < <("$hatpin" --help | sed -n '/^Log channels:/,/^$/p' |
            awk -v before="${current%"${current##*,}"}" '/^ / { print before $1 }' && echo all)
        ;;
    '0|1') _hatpin_offer <<<$'0\n1' ;;
    esac
    return 0
}

_hatpin_offer_tools() {
    _hatpin_offer < <(_hatpin_tools)
    # Beside folders, readline would add a slash to a tool that has a folder's name.
    ((${#COMPREPLY[@]})) && [[ $current ]] || _hatpin_offer_files '\.(so|c|cc|cpp|cxx|c\+\+|C|CPP)$'
}

# The words from index $1 on are the program's command line.
_hatpin_offer_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        _hatpin_offer < <(compgen -c -- "$current")
    else
        _hatpin_offer_files .
    fi
}

_hatpin_offer_for_run() {
    local tool=$1
    if [[ $previous == -t ]]; then
        _hatpin_offer_tools
    elif [[ $previous == --pid || $previous == -pid ]]; then
        _hatpin_offer_processes
    elif [[ $tool && $current != -* ]]; then
        _hatpin_offer_files .
    elif [[ $tool ]]; then
        # Asking any other tool for its options would compile or run the user's code.
        _hatpin_tools | grep -qxF -- "$tool" && _hatpin_offer_options -t "$tool" -help
        _hatpin_offer <<<$'--pid\n--for\n--force'
    elif ! _hatpin_offer_value --help; then
        _hatpin_offer_options --help
        _hatpin_offer <<<-t
        ((COMP_CWORD > 1)) || _hatpin_offer < <("$hatpin" --help | sed '/^$/q' |
            grep -oP '(hatpin|\|) \K[-a-z]+')
    fi
}

_hatpin() {
    local hatpin=${1/#\~/$HOME} current=$2 previous=$3 tool='' index
    COMPREPLY=()
    for ((index = 1; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[index]} == -- ]]; then
            _hatpin_offer_program $((index + 1))
            return 0
        fi
        [[ $tool || ${COMP_WORDS[index - 1]} != -t ]] || tool=${COMP_WORDS[index]}
    done
    case $((COMP_CWORD > 1))${COMP_WORDS[1]} in
    1tools | 1root) ;;
    1detach) _hatpin_offer_processes ;;
    1build) _hatpin_offer_files . ;;
    1solve) _hatpin_offer_value solve --help || _hatpin_offer_options solve --help ;;
    *) _hatpin_offer_for_run "$tool" ;;
    esac
    return 0
}

complete -F _hatpin hatpin
