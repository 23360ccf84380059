# Completion of holdgate for fish.

# SCOPE|WORD|OFFERS|DESCRIPTION, written by Holdgate's build from its tables of commands and options.
set -g __holdgate_rows \
    # @TABLES@

# Prints the offers of a word in a scope, one to a line.
function __holdgate_look_up -a scope word
    set -l key (string escape --style=regex -- "$scope|$word|")
    string replace -rf -- "^$key([^|]*).*" '$1' $__holdgate_rows | string split -n ' '
end

# Prints the words of a scope that start as a pattern does, with their descriptions.
function __holdgate_words -a scope start
    string replace -rf -- "^$scope\|($start"'[^|]*)\|[^|]*\|' '$1'\t $__holdgate_rows
end

# `list` would make a store that is not there. `store` is empty when the line is for a server.
function __holdgate_runs -a program store
    test -n "$store" -a -f "$store/ledger.db"; and type -q $program; or return
    $program list --store $store 2>/dev/null | string replace -rf '^([0-9a-f]{16}) +' '$1'\t
end

# Files are left to fish itself: for them this prints only @files.
function __holdgate_candidates
    set -l words (commandline -opc | string replace -r '^~' $HOME)
    set -l current (commandline -ct)
    set -l scope ''
    set -l position 1
    set -l option
    set -l takes_options 1
    set -l store $HOME/.local/state/holdgate
    test -n "$XDG_STATE_HOME"; and set store $XDG_STATE_HOME/holdgate
    test -n "$HOLDGATE_STORE"; and set store $HOLDGATE_STORE
    test -n "$HOLDGATE_SERVER"; and set store ''

    for word in $words[2..]
        if test -n "$takes_options" -a -z "$option"; and string match -q -- '--*=*' $word
            set option (string split -m1 -f1 = -- $word)
            set word (string split -m1 -f2 = -- $word)
        end
        set -l offers (__holdgate_look_up $scope $word)
        if test -n "$option"
            test $option = --store; and set store $word
            test $option = --server; and set store ''
            set option
        else if test -n "$takes_options"; and string match -qr -- '^-.' $word
            contains -- $word --; and set takes_options
            set -q offers[1]; and set option $word
        else if contains @command $offers
            set scope (string trim "$scope $word")
        else if test -n "$scope"; or not contains -- $word help
            set position (math $position + 1)
            contains @program (__holdgate_look_up $scope '*'); and set takes_options
        end
    end

    set -l prefix ''
    if test -n "$takes_options" -a -z "$option"; and string match -q -- '--*=*' $current
        set option (string split -m1 -f1 = -- $current)
        set current (string split -m1 -f2 = -- $current)
        set prefix $option=
    end
    set -l offers
    if test -n "$option"
        set offers (__holdgate_look_up $scope $option)
    else if test -n "$takes_options"; and string match -q -- '-*' $current
        __holdgate_words $scope --
    else
        set offers (__holdgate_look_up $scope $position; or __holdgate_look_up $scope '*')
        test "$offers" = @program -a $position -gt 1; and set offers @files
        test $position = 1; and __holdgate_words $scope '[a-z]'
    end
    string match -q -- '*=' "$offers"; and string match -q -- '*=*' $current; and set offers @files

    set -l listed (string match -r -- '.*,' $current)
    for offer in $offers
        switch $offer
            case @files
                echo @files
            case @folders
                string join \n -- $prefix(__fish_complete_directories "$current")
            case @runs
                string join \n -- $prefix(__holdgate_runs $words[1] $store)
            case @program
                __fish_complete_command
            case '@*'
            case '*'
                printf '%s\n' "$prefix$listed$offer"
        end
    end
end

complete -c holdgate -f -k -a '(__holdgate_candidates | string match -v @files)'
complete -c holdgate -F -n 'contains -- @files (__holdgate_candidates)'
