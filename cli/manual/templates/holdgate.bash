# Completion of holdgate for bash. It does not need the bash-completion package.
# shellcheck shell=bash disable=SC2016

# SCOPE|WORD|OFFERS|DESCRIPTION, written by Holdgate's build from its tables of commands and options.
declare -ga _holdgate_rows=(
    # @TABLES@
)

# Sets `offers` from the row of a word in `scope`, and fails if there is none.
_holdgate_look_up() {
    local row
    offers=
    for row in "${_holdgate_rows[@]}"; do
        if [[ $row == "$scope|$1|"* ]]; then
            row=${row#*|*|}
            offers=${row%%|*}
            return 0
        fi
    done
    return 1
}

# Prints the words of `scope` that match a pattern.
_holdgate_words() {
    local row
    for row in "${_holdgate_rows[@]}"; do
        [[ $row == "$scope|"* ]] || continue
        row=${row#*|}
        # shellcheck disable=SC2053
        [[ ${row%%|*} != $1 ]] || echo "${row%%|*}"
    done
}

# `list` would make a store that is not there. `store` is empty when the line is for a server.
_holdgate_runs() {
    [[ $store && -f $store/ledger.db ]] || return 0
    "$program" list --store "$store" 2>/dev/null | grep -oE '^[0-9a-f]{16}'
}

# Sets `words` to the line up to the cursor. COMP_WORDS would be split at = and : as well.
_holdgate_split() {
    local line=${COMP_LINE:0:COMP_POINT} piece
    words=("")
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ $line == [[:space:]]* ]]; then
            words+=("")
            line=${line#"${line%%[![:space:]]*}"}
        fi
        words[-1]+=${line:0:${#piece}}
        line=${line:${#piece}}
    done
}

# Reads the finished words, into `scope`, `position`, and the `option` that awaits its value.
_holdgate_follow() {
    local word offers
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if [[ $takes_options && ! $option && $word == --*=* ]]; then
            option=${word%%=*} word=${word#*=}
        fi
        if [[ $option ]]; then
            [[ $option != --store ]] || store=${word//[\"\'\\]/} store=${store/#\~/$HOME}
            [[ $option != --server ]] || store=
            option=
        elif [[ $takes_options && $word == -- ]]; then
            takes_options=
        elif [[ $takes_options && $word == -?* ]]; then
            _holdgate_look_up "$word" && option=${offers:+$word}
        elif _holdgate_look_up "$word" && [[ $offers == @command ]]; then
            scope+=${scope:+ }$word
        elif [[ $scope || $word != help ]]; then
            position=$((position + 1))
            _holdgate_look_up '*' && [[ $offers == @program ]] && takes_options=
        fi
    done
}

# Sets `offers` for the word under the cursor, and takes any --option= off `current`.
_holdgate_choose() {
    if [[ $takes_options && ! $option && $current == --*=* ]]; then
        option=${current%%=*} current=${current#*=}
    fi
    if [[ $option ]]; then
        _holdgate_look_up "$option"
    elif [[ $takes_options && $current == -* ]]; then
        offers=$(_holdgate_words '--*')
    elif _holdgate_look_up "$position" || _holdgate_look_up '*'; then
        [[ $offers != @program || $position == 1 ]] || offers=@files
    elif ((position == 1)); then
        offers=$(_holdgate_words '[[:lower:]]*')
    fi
    [[ $offers != *= || $current != *=* ]] || offers=@files
}

_holdgate() {
    local program=${1/#\~/$HOME} IFS=$' \t\n' words current offers offer candidates=()
    local scope='' position=1 option='' takes_options=1
    local store=${HOLDGATE_STORE:-${XDG_STATE_HOME:-$HOME/.local/state}/holdgate}
    [[ ! ${HOLDGATE_SERVER-} ]] || store=
    _holdgate_split
    _holdgate_follow
    current=${words[-1]}
    _holdgate_choose
    current=${current##*,}

    for offer in $offers; do
        case $offer in
        @files) compopt -o default ;;
        @folders) compopt -o dirnames ;;
        @runs) mapfile -t -O ${#candidates[@]} candidates < <(_holdgate_runs) ;;
        @program) mapfile -t -O ${#candidates[@]} candidates < <(compgen -c -- "$current") ;;
        @*) ;;
        *) candidates+=("$offer") ;;
        esac
    done
    [[ $offers != *= ]] || compopt -o nospace
    COMPREPLY=()
    for offer in "${candidates[@]}"; do
        [[ $offer != "$current"* ]] || COMPREPLY+=("${2%"$current"}$offer")
    done
}

complete -F _holdgate holdgate
