#compdef holdgate

# SCOPE|WORD|OFFERS|DESCRIPTION, written by Holdgate's build from its tables of commands and options.
local -a rows=(
    # @TABLES@
)

# Sets `offers` from the row of a word in `scope`, and fails if there is none.
_holdgate_look_up() {
    local key="$scope|$1|"
    local row=${rows[(r)${(b)key}*]}
    offers=${${row#"$key"}%%|*}
    [[ -n $row ]]
}

# Offers the words of `scope` that start as a pattern does, with their descriptions.
_holdgate_words() {
    local row described=()
    for row in ${(M)rows:#"$scope|"${~2}*}; do
        row=${row#*|}
        described+=("${row%%|*}:${row#*|*|}")
    done
    _describe -t ${1}s $1 described
}

# `list` would make a store that is not there. `store` is empty when the line is for a server.
_holdgate_runs() {
    [[ -n $store && -f $store/ledger.db ]] || return 1
    local lines=(${(f)"$(${${(Q)words[1]}/#\~/$HOME} list --store $store 2>/dev/null)"})
    local runs=(${${(M)lines:#[0-9a-f](#c16) *}/  /:})
    _describe -V -t runs run runs
}

# Reads the finished words, into `scope`, `position`, and the `option` that awaits its value.
_holdgate_follow() {
    local word offers
    for word in "${(@Q)words[2,CURRENT-1]}"; do
        if [[ -n $takes_options && -z $option && $word == --*=* ]]; then
            option=${word%%=*} word=${word#*=}
        fi
        if [[ -n $option ]]; then
            [[ $option != --store ]] || store=${word/#\~/$HOME}
            [[ $option != --server ]] || store=
            option=
        elif [[ -n $takes_options && $word == -- ]]; then
            takes_options=
        elif [[ -n $takes_options && $word == -?* ]]; then
            _holdgate_look_up $word && option=${offers:+$word}
        elif _holdgate_look_up "$word" && [[ $offers == @command ]]; then
            scope+=${scope:+ }$word
        elif [[ -n $scope || $word != help ]]; then
            ((position++))
            _holdgate_look_up '*' && [[ $offers == @program ]] && takes_options=
        fi
    done
}

_holdgate_offer() {
    local offer expl ret=1 literals=(${${=offers}:#@*})
    if [[ $offers == (@files|*=) ]] && compset -P 1 '[^/]#='; then
        _files
        return
    fi
    for offer in ${(M)${=offers}:#@*}; do
        case $offer in
        @files) _files ;;
        @folders) _wanted directories expl folder _path_files -/ ;;
        @runs) _holdgate_runs ;;
        @program) _command_names -e ;;
        *) false ;;
        esac && ret=0
    done
    local suffix=()
    [[ $offers != *= ]] || suffix=(-S '')
    compset -P '*,'
    _wanted values expl value compadd "${suffix[@]}" -a literals && ret=0
    return ret
}

local offers scope='' position=1 option='' takes_options=1
local store=${HOLDGATE_STORE:-${XDG_STATE_HOME:-$HOME/.local/state}/holdgate}
[[ -z $HOLDGATE_SERVER ]] || store=
_holdgate_follow
if [[ -n $takes_options && -z $option && $PREFIX == --*=* ]]; then
    option=${PREFIX%%=*}
    compset -P 1 '*='
fi

if [[ -n $option ]]; then
    _holdgate_look_up $option && _holdgate_offer
elif [[ -n $takes_options && $PREFIX == -* ]]; then
    _holdgate_words option --
elif _holdgate_look_up $position || _holdgate_look_up '*'; then
    [[ $offers != @program || $position == 1 ]] || offers=@files
    _holdgate_offer
else
    ((position == 1)) && _holdgate_words command '[[:lower:]]'
fi
