# Commands and options come from the program's own help.
complete -c driftd -f -n __fish_use_subcommand \
    -a '(driftd --help | string replace -rf "^  ([a-z]+) +" "\$1"\t)'
complete -c driftd -n 'not __fish_use_subcommand; and string match -q -- "-*" (commandline -ct)' \
    -a '(driftd (commandline -opc)[2] --help | string replace -rf "^ {1,10}(?:-., *)?(--[a-z-]+).*" "\$1")'
